import js from "@eslint/js";

// tsc knows the browser's names, and finds those that are not defined.
export default [js.configs.recommended, { rules: { "no-undef": "off", "no-shadow": "error", "prefer-const": "error", eqeqeq: "error" } }];
