package report

import (
	"cmp"

	"kozo/internal/conf"
	"kozo/internal/doctor"
)

// compare sets out how the job differs from an earlier one, as `kozo doctor --against` does.
func (v *View) compare(earlier *View) {
	causes := func(v *View) string { return cmp.Or(doctor.Causes(v.Findings), "none") }
	v.Differences = [][3]string{{"state", string(v.State), string(earlier.State)}, {"findings", causes(v), causes(earlier)}}
	comparison := doctor.Compare(earlier.job, v.job)
	for _, measure := range comparison.Measures {
		if before, after, _ := measure.Texts(); before != after {
			v.Differences = append(v.Differences, [3]string{measure.Name, after, before})
		}
	}
	for _, setting := range comparison.Settings {
		if before, after := setting.Texts(); !v.Redacted || before != conf.Mask && after != conf.Mask {
			v.Differences = append(v.Differences, [3]string{line(setting.Name), line(after), line(before)})
		}
	}
}
