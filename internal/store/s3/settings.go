package s3

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

// S3's own limits.
const (
	minPartSize = 5 << 20
	maxPartSize = 5 << 30
	maxParts    = 10_000
	maxKeys     = 1000 // in one request to delete
)

// settings are the properties that govern requests, as opposed to the connection.
type settings struct {
	attempts                int
	connectTimeout, timeout time.Duration
	partSize                int64
	// partsAtOnce is how many parts of one file may be on their way.
	partsAtOnce int
	// copyLimit is the most that one request copies.
	copyLimit int64
	// roleDuration is the life of an assumed role's credentials.
	roleDuration time.Duration
	// workersUse says whose credentials a cluster's workers use.
	workersUse string

	encryption   types.ServerSideEncryption
	kmsKey       *string
	acl          types.ObjectCannedACL
	storageClass types.StorageClass
}

// forBucket returns the properties with each fs.s3a.bucket.BUCKET.X put in the place of fs.s3a.X.
func forBucket(c *conf.Conf, bucket string) *conf.Conf {
	own := c.Clone()
	for name, value := range c.All() {
		if rest, found := strings.CutPrefix(name, "fs.s3a.bucket."+bucket+"."); found {
			own.Set("fs.s3a."+rest, value)
		}
	}
	return own
}

// first returns the first of the properties that has a value.
func first(c *conf.Conf, names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(c.Get(name)); value != "" {
			return value
		}
	}
	return ""
}

func readSettings(c *conf.Conf) (settings, error) {
	s := settings{storageClass: types.StorageClass(strings.ToUpper(first(c, "fs.s3a.create.storage.class")))}
	s.workersUse = first(c, workerCredentials)
	var errs [9]error
	s.attempts, errs[0] = c.Int("fs.s3a.attempts.maximum", 10)
	s.connectTimeout, errs[1] = readDuration(c, "fs.s3a.connection.establish.timeout", 10*time.Second)
	s.timeout, errs[2] = readDuration(c, "fs.s3a.connection.timeout", 30*time.Second)
	s.partSize, errs[3] = c.Bytes("fs.s3a.multipart.size", 8<<20)
	s.partsAtOnce, errs[4] = c.Int("fs.s3a.fast.upload.active.blocks", 4)
	s.copyLimit, errs[5] = c.Bytes("fs.s3a.multipart.threshold", 128<<20)
	s.encryption, errs[6] = readEncryption(c)
	s.acl, errs[7] = readACL(c)
	s.roleDuration, errs[8] = readDuration(c, "fs.s3a.assumed.role.session.duration", 30*time.Minute)
	if key := first(c, "fs.s3a.encryption.key", "fs.s3a.server-side-encryption.key"); key != "" && strings.HasPrefix(string(s.encryption), "aws:kms") {
		s.kmsKey = &key
	}
	s.attempts, s.partsAtOnce = max(s.attempts, 1), max(s.partsAtOnce, 1)
	s.partSize = min(max(s.partSize, minPartSize), maxPartSize)
	s.copyLimit = min(max(s.copyLimit, minPartSize), maxPartSize)
	return s, cmp.Or(errs[:]...)
}

// readDuration reads milliseconds, or a number with a unit.
func readDuration(c *conf.Conf, name string, fallback time.Duration) (time.Duration, error) {
	text := cmp.Or(first(c, name), "0")
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, problem.New(problem.Failure, "%s is %q", name, text).WithFix("Give milliseconds, or a time such as 30s or 2m.")
	}
	if d <= 0 { // to Hadoop, 0 means for ever
		return fallback, nil
	}
	return d, nil
}

func readEncryption(c *conf.Conf) (types.ServerSideEncryption, error) {
	switch method := first(c, "fs.s3a.encryption.algorithm", "fs.s3a.server-side-encryption-algorithm"); strings.ToUpper(method) {
	case "":
		return "", nil
	case "AES256":
		return types.ServerSideEncryptionAes256, nil
	case "SSE-KMS":
		return types.ServerSideEncryptionAwsKms, nil
	case "DSSE-KMS":
		return types.ServerSideEncryptionAwsKmsDsse, nil
	case "SSE-C", "CSE-KMS", "CSE-CUSTOM":
		return "", problem.New(problem.Failure, "fs.s3a.encryption.algorithm %s is not supported", method).
			WithFix("Use AES256, SSE-KMS or DSSE-KMS.")
	}
	// The value is not shown, since it may be a key that was put in the wrong property.
	return "", problem.New(problem.Failure, "fs.s3a.encryption.algorithm names no known method").WithFix("Use AES256, SSE-KMS or DSSE-KMS.")
}

// readACL reads Hadoop's BucketOwnerFullControl as S3's bucket-owner-full-control.
func readACL(c *conf.Conf) (types.ObjectCannedACL, error) {
	name := first(c, "fs.s3a.acl.default")
	plain := strings.NewReplacer("-", "", "_", "")
	for _, acl := range append(types.ObjectCannedACL("").Values(), "") {
		if strings.EqualFold(plain.Replace(name), plain.Replace(string(acl))) {
			return acl, nil
		}
	}
	return "", problem.New(problem.Failure, "fs.s3a.acl.default is %q", name).WithFix("Name a canned ACL, such as BucketOwnerFullControl.")
}
