package hadoopcli

import "errors"

func streaming([]string) int {
	printError("streaming", errors.New("not implemented yet"))
	return 1
}
