package commands

import (
	"runtime"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
)

func TestValidateNeedsNoServer(t *testing.T) {
	t.Parallel()
	sh := shell{t: t}
	sh.run(exitError, "validate", "-f", "testdata/valid.yaml", "-f", "testdata/invalid.yaml").golden("validate")
	sh.piping("aksConfig:\n  clustername: a\n  nodePools: [{count: many}]\n").run(exitError, "validate",
		"-f", "-", "-f", "absent.yaml").golden("validate-unreadable")
	sh.run(0, "validate", "-f", "testdata/valid.yaml", "-o", "yaml").has(`kubernetesVersion: "1.30"`)

	printed := sh.run(0, "validate", "-f", "testdata/valid.yaml", "-o", "json")
	printed.golden("validate-json")
	type verdicts struct{ Items []struct{ Spec api.Spec } }
	if got, want := decode[verdicts](printed).Items[0].Spec.Tags["note"], "<b>x</b> \x1b[31mred \u009b2J"; got != want {
		t.Errorf("a program reads the tag as %q, want %q", got, want)
	}
}

func TestValidateRefusesAnObjectThatKubernetesWouldNotTake(t *testing.T) {
	t.Parallel()
	sh := shell{t: t}
	list := "items:\n- clusterName: a\n- clusterName: " + strings.Repeat("b", 3<<20) + "\n"
	sh.piping(list).run(exitError, "validate", "-f", "-").has("stdin:3:3: the object is over 3 MiB")
}

func TestValidatePrintsOneListForSeveralSpecs(t *testing.T) {
	t.Parallel()
	sh := shell{t: t}
	const specs = "clusterName: a\n---\nclusterName: b\n"
	sh.piping(specs).run(exitError, "validate", "-f", "-", "-o", "yaml").has("  valid: false\n- problems:\n")
	printed := sh.piping(specs).run(exitError, "validate", "-f", "-", "-o", "json")
	if items := decode[struct{ Items []struct{ Spec api.Spec } }](printed).Items; len(items) != 2 {
		t.Errorf("the items are %+v, want two", items)
	}
}

func TestVersionNamesTheBuild(t *testing.T) {
	t.Parallel()
	sh := shell{t: t}
	build := decode[struct{ Version, Platform string }](sh.run(0, "version", "-o", "json"))
	if build.Version == "" || build.Platform != runtime.GOOS+"/"+runtime.GOARCH {
		t.Errorf("the build is %+v", build)
	}
	sh.run(0, "version").has("aksflow " + build.Version + " (go")
	sh.run(0, "--version").has(build.Version)
}

func TestAWrongCommandLineIsRefusedBeforeAnythingIsDone(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"retry":                      "name a cluster, or choose several",
		"pause --selector=":          "name a cluster, or choose several",
		"resume shop --all":          "not both",
		"retry shop --failed":        "not both",
		"status -l a=b=c":            "--selector",
		"status -o xml":              "use json or yaml",
		"plan shop --all":            "in one way",
		"wait":                       "name a cluster, or choose several",
		"wait shop --timeout -1s":    "below zero",
		"adopt shop":                 "takes CLUSTER and POOL",
		"approve shop --yes --hash=": "--hash is empty",
		"history shop --limit 0":     "not above zero",
		"doctor --process both":      "not run, starter or worker",
		"validate shop.yaml":         "as in -f 'shop.yaml'",
		"validate":                   `"filename" not set`,
	} {
		shell{t: t}.run(exitError, strings.Fields(line)...).has(want)
	}
}
