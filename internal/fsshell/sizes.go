package fsshell

import (
	"math"
	"strconv"
)

// usage is the content of a folder and all below it, or of one file.
type usage struct {
	dirs, files int64
	// stored counts every replica.
	bytes, stored int64
}

// measure reports what it cannot read, and then returns false, since the sum would be too small.
func (sh *shell) measure(top item) (u usage, complete bool) {
	before := sh.failures
	sh.walk(top, true, func(it item) error {
		if it.isDir() {
			u.dirs++
		} else {
			u.files++
			u.bytes += it.info.Size
			u.stored += it.info.Size * int64(max(it.info.Replication, 1))
		}
		return nil
	})
	return u, sh.failures == before
}

func (sh *shell) du(args []string) error {
	if len(args) == 0 {
		args = []string{"."}
	}
	var rows [][3]string
	sh.each(args, func(it item) (err error) {
		entries := []item{it}
		if it.isDir() && !sh.has("s") {
			entries, err = sh.children(it)
		}
		for entry := range sh.listAhead(entries) {
			if u, ok := sh.measure(entry); ok {
				rows = append(rows, [3]string{sh.formatSize(u.bytes), sh.formatSize(u.stored), entry.name})
			}
		}
		return err
	})
	if sh.has("v") && len(rows) > 0 {
		rows = append([][3]string{{"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"}}, rows...)
	}
	var first, second int
	for _, row := range rows {
		first, second = max(first, len(row[0])), max(second, len(row[1]))
	}
	for _, row := range rows {
		sh.printf("%-*s  %-*s  %s\n", first, row[0], second, row[1], row[2])
	}
	return nil
}

func (sh *shell) count(args []string) error {
	const row = "%12s %12s %18s %s\n"
	if sh.has("v") {
		sh.printf(row, "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME")
	}
	sh.each(args, func(it item) error {
		if u, ok := sh.measure(it); ok {
			sh.printf(row, sh.formatSize(u.dirs), sh.formatSize(u.files), sh.formatSize(u.bytes), it.name)
		}
		return nil
	})
	return nil
}

func (sh *shell) formatSize(n int64) string {
	if sh.has("h") {
		return humanSize(n)
	}
	return strconv.FormatInt(n, 10)
}

// humanSize writes 1536 as "1.5 K". As in Hadoop, only an exact multiple has no decimal, and a half rounds up.
func humanSize(n int64) string {
	if n < 1024 {
		return strconv.FormatInt(n, 10)
	}
	const prefixes = "KMGTPE"
	for i := 0; ; i++ {
		unit := int64(1) << (10 * (i + 1))
		if rounded := math.Round(float64(n)/float64(unit)*10) / 10; rounded < 1024 {
			decimals := 1
			if n%unit == 0 {
				decimals = 0
			}
			return strconv.FormatFloat(rounded, 'f', decimals, 64) + " " + prefixes[i:i+1]
		}
	}
}
