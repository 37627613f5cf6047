package clients

import (
	"testing"

	"kozo/internal/testenv"
)

// One job for each store's output reads its input, and its shipped files, from all of them.
func TestStoresMix(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	bucket, definitions := s3(t)
	in := install(t, "old")
	in.configure(t, definitions...)
	local, onHDFS, onS3 := "file://"+in.Path("local"), in.folder(t, hdfs(t)+"/tmp/"), in.folder(t, bucket+"/")
	in.Write("lists.jar", jarOf(t, "ng_word.txt", "the\n"))
	for _, dir := range []string{local, onHDFS, onS3} {
		in.MustRun("hadoop", "fs", "-mkdir", "-p", dir)
		in.MustRun("hadoop", "fs", "-put", "text.txt", "map.pl", "reduce.pl", "lists.jar", dir)
	}
	for _, dirs := range [][3]string{{local, onHDFS, onS3}, {onHDFS, onS3, local}, {onS3, local, onHDFS}} {
		output := dirs[0] + "/out"
		in.MustRun("hadoop", "jar", "hadoop-streaming.jar",
			"-files", dirs[0]+"/map.pl,"+dirs[1]+"/reduce.pl", "-archives", dirs[2]+"/lists.jar#lists",
			"-input", local+"/text.txt", "-input", onHDFS+"/*.txt,"+onS3+"/text.*", "-output", output,
			"-mapper", "map.pl lists/ng_word.txt", "-reducer", "reduce.pl")
		wantText(t, output, in.MustRun("hadoop", "fs", "-cat", output+"/*").Stdout, "cat\t6\ndog\t3\nran\t3\nsat\t6\n")
		wantText(t, output, namesIn(in.MustRun("hadoop", "fs", "-ls", output).Stdout), "_SUCCESS part-00000")
	}
}
