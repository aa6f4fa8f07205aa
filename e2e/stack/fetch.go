//go:build e2e

package stack

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed jobs
var jobSources embed.FS

// Install is where a Flink release and the test jobs built for it lie in the cache.
type Install struct {
	Home      string // has lib and plugins
	Connector string // the Kafka connector's jars
	JobsJar   string
}

// ClassPath covers Flink and the Kafka connector, without the test jobs.
func (i Install) ClassPath() string {
	return filepath.Join(i.Home, "lib", "*") + ":" + filepath.Join(i.Connector, "*")
}

// FetchFlink downloads a release with pip and its connector with Maven, and builds the test jobs.
// What is in the cache already is used as it is.
func FetchFlink(ctx context.Context, r Release) (i Install, err error) {
	i.Home, err = Cached(ctx, "flink-"+r.Version, func(dir string) error { return unpackFlink(ctx, r, dir) })
	if err != nil {
		return i, err
	}
	i.Connector, err = FetchJars(ctx, "connector-"+r.Connector, "org.apache.flink:flink-connector-kafka:"+r.Connector)
	if err != nil {
		return i, err
	}
	i.JobsJar, err = buildJar(ctx, "jobs-"+r.Version, jobSources, i.ClassPath(), statefulClass, "jobs/common", "jobs/flink"+r.Major())
	return i, err
}

// FetchKafka downloads the broker and returns the folder of its jars.
func FetchKafka(ctx context.Context) (string, error) {
	return FetchJars(ctx, "kafka-"+kafkaVersion, "org.apache.kafka:kafka_2.13:"+kafkaVersion, "org.slf4j:slf4j-simple:1.7.36")
}

// FetchJars returns a cached folder with the given group:artifact:version jars and all they need.
func FetchJars(ctx context.Context, name string, coordinates ...string) (string, error) {
	return Cached(ctx, name, func(dir string) error {
		pom := "<project><modelVersion>4.0.0</modelVersion><groupId>flinkscaler</groupId><artifactId>jars</artifactId><version>1</version><dependencies>"
		for _, coordinate := range coordinates {
			part := strings.Split(coordinate, ":")
			pom += fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>", part[0], part[1], part[2])
		}
		if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom+"</dependencies></project>"), 0o644); err != nil {
			return err
		}
		return run(ctx, dir, "mvn", "--batch-mode", "--quiet", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies",
			"-DincludeScope=runtime", "-DoutputDirectory="+dir)
	})
}

// Cached returns a folder of the cache, which fill makes the first time. It appears whole or not at all.
func Cached(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "flinkscaler-e2e", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	unlock, err := lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	log.Printf("preparing %s", dir)
	partial := dir + ".partial"
	_ = os.RemoveAll(partial)
	if err := os.Mkdir(partial, 0o755); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", fmt.Errorf("prepare %s: %w", name, err)
	}
	return dir, os.Rename(partial, dir)
}

// unpackFlink keeps the jars of Apache's apache-flink-libraries package.
func unpackFlink(ctx context.Context, r Release, dir string) error {
	err := run(ctx, dir, "python3", "-m", "pip", "install", "--quiet", "--no-deps", "--no-cache-dir", "--no-compile",
		"--use-pep517", "--target", "package", "apache-flink-libraries=="+r.Version)
	if err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(dir, "plugins"), 0o755); err != nil {
		return err
	}
	for _, kept := range []string{"lib", "plugins/metrics-prometheus"} {
		if err := os.Rename(filepath.Join(dir, "package", "pyflink", kept), filepath.Join(dir, kept)); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, "package"))
}

// buildJar compiles the Java files in some folders into a cached jar.
func buildJar(ctx context.Context, name string, files embed.FS, classPath, mainClass string, folders ...string) (string, error) {
	var sources []string
	digest := sha256.New()
	for _, folder := range folders {
		names, _ := fs.Glob(files, folder+"/*.java") // the pattern is well formed
		for _, name := range names {
			text, err := files.ReadFile(name)
			if err != nil {
				return "", err
			}
			digest.Write(text)
		}
		sources = append(sources, names...)
	}
	dir, err := Cached(ctx, fmt.Sprintf("%s-%.4x", name, digest.Sum(nil)), func(dir string) error {
		if err := os.CopyFS(dir, files); err != nil {
			return err
		}
		javac := append([]string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "-cp", classPath, "-d", "classes"}, sources...)
		if err := run(ctx, dir, "javac", javac...); err != nil {
			return err
		}
		return run(ctx, dir, "jar", "--create", "--file", "jobs.jar", "--main-class", mainClass, "-C", "classes", ".")
	})
	return filepath.Join(dir, "jobs.jar"), err
}

func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}
