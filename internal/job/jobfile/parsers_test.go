package jobfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gluedex/gluedex/internal/job"
	"github.com/gluedex/gluedex/internal/shared"
)

// run returns a program's standard output, and an error with the rest.
func run(input string, environment []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input), &stderr, append(os.Environ(), environment...)
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", program, err, &stderr)
	}
	return string(out), err
}

func checkWithPython(t *testing.T, python, script, language string) {
	j := example(carried(language))
	text := translate(t, j, language).Text
	out, err := run(text, []string{"CONDOR_CONFIG=/dev/null"}, python, filepath.Join("testdata", script))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	type facts struct {
		Arguments, Environment     []string
		Queue                      string
		Cores, MemoryMB, WalltimeS int64
	}
	var got facts
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	if want := (facts{j.Arguments, []string{"GREETING=it's a b"}, "short", 8, 16000, 5400}); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v\n%s", got, want, text)
	}
}

func TestARCReadsOurXRSL(t *testing.T) {
	t.Parallel()
	const python = "/usr/bin/python3"
	if _, err := run("", nil, python, "-c", "from arc import JobDescription"); err != nil {
		shared.Missing(t, "python3-nordugrid-arc")
	}
	checkWithPython(t, python, "read_xrsl.py", "xrsl")
}

func TestHTCondorReadsOurSubmitFile(t *testing.T) {
	t.Parallel()
	python := os.Getenv("GLUEDEX_HTCONDOR_PYTHON")
	if python == "" {
		shared.Missing(t, "a Python with htcondor2 in GLUEDEX_HTCONDOR_PYTHON")
	}
	checkWithPython(t, python, "read_submit.py", "htcondor")
}

func TestShellPassesArgumentsUnchanged(t *testing.T) {
	t.Parallel()
	sh := shared.Program(t, "sh")
	j := example(awkward)
	j.Executable, j.Inputs, j.Arguments = sh, nil, append([]string{"-c", `printf '%s\0' "$GREETING" "$@"`, "sh"}, awkward...)
	want := strings.Join(append([]string{"it's a b"}, awkward...), "\x00") + "\x00"
	if got, err := run(translate(t, j, "slurm").Text, nil, sh); err != nil || got != want {
		t.Errorf("Slurm: got %q, %v; want %q", got, err, want)
	}

	// gLite's job wrapper gives the value of Arguments to a shell.
	back := read(t, translate(t, example(carried("jdl")), "jdl").Text)
	line := back.Ad.Args[slices.IndexFunc(back.Ad.Args, func(a *expr) bool { return a.Name == "Arguments" })].Args[0].Value.Text()
	want = strings.Join(carried("jdl"), "\x00") + "\x00"
	if got, err := run(`printf '%s\0' `+line, nil, sh); err != nil || got != want {
		t.Errorf("JDL: got %q, %v; want %q", got, err, want)
	}
}

func TestSlurmAcceptsOurScript(t *testing.T) {
	t.Parallel()
	sbatch, environment := shared.Program(t, "sbatch"), startSlurm(t)
	try := func(j *job.Job, queue string) (string, error) {
		return run(translateFor(t, j, "slurm", queue).Text, environment, "sh", "-c", `"$0" --test-only 2>&1`, sbatch)
	}
	j := example(awkward)
	if out, err := try(j, "short"); err != nil || !strings.Contains(out, "using 8 processors") || !strings.Contains(out, "partition short") {
		t.Errorf("%s: %v", out, err)
	}
	j.Slots, j.SlotsPerNode = 24, 12
	if out, err := try(j, "short"); err != nil || !strings.Contains(out, "using 24 processors on nodes n[1-2]") {
		t.Errorf("%s: %v", out, err)
	}
	j.MemoryMB = 64001
	if out, err := try(j, "short"); err == nil {
		t.Errorf("sbatch did not see the memory: %s", out)
	}
	script := read(t, "#!/bin/sh\n#SBATCH -p other -n 3\nhostname\n")
	if out, err := try(script, "short"); err != nil || !strings.Contains(out, "using 3 processors") || !strings.Contains(out, "partition short") {
		t.Errorf("%s: %v", out, err)
	}
}

// startSlurm starts a controller with no nodes behind it, and returns the environment of its clients.
func startSlurm(t *testing.T) []string {
	controller, scontrol, dir := shared.Program(t, "slurmctld"), shared.Program(t, "scontrol"), t.TempDir()
	// It trusts every caller, and listens on the address of this machine's name.
	host, _ := os.Hostname()
	addresses, _ := net.LookupIP(host)
	if len(addresses) == 0 || slices.ContainsFunc(addresses, func(ip net.IP) bool { return !ip.IsLoopback() }) {
		t.Skip("needs a host name that stands for a loopback address")
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := l.Addr().(*net.TCPAddr).Port
	l.Close()
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	config := filepath.Join(dir, "slurm.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, slurmConfig, dir, port, me.Username, addresses[0]), 0o600); err != nil {
		t.Fatal(err)
	}
	environment := []string{"SLURM_CONF=" + config}
	cmd := exec.CommandContext(t.Context(), controller, "-D", "-c", "-i")
	cmd.Env = append(os.Environ(), environment...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, err := run("", environment, scontrol, "show", "partition"); err == nil {
			return environment
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

const slurmConfig = `ClusterName=test
SlurmctldHost=localhost(%[4]s)
SlurmctldPort=%[2]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser=%[3]s
StateSaveLocation=%[1]s
SlurmctldPidFile=%[1]s/pid
SlurmctldLogFile=%[1]s/log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdTimeout=0
NodeName=n[1-2] NodeAddr=127.0.0.1 Port=%[2]d CPUs=16 RealMemory=64000 State=IDLE
PartitionName=other Nodes=n[1-2] Default=YES State=UP
PartitionName=short Nodes=n[1-2] MaxTime=04:00:00 State=UP
`

func TestOurJSDLExtensionFitsItsSchema(t *testing.T) {
	t.Parallel()
	xmllint, j := shared.Program(t, "xmllint"), example(nil)
	j.Scores, j.Weights = []job.Threshold{{Benchmark: "hpl", Min: 500}, {Benchmark: "mpi_latency", Max: 2.5}}, map[string]float64{"hpl": 2}
	_, text, _ := strings.Cut(translate(t, j, "jsdl").Text, "<gluedex:Benchmarks>")
	text, _, _ = strings.Cut(text, "</Resources>")
	text = `<gluedex:Benchmarks xmlns:gluedex="urn:gluedex:jsdl:benchmarks:1">` + text
	schema := filepath.Join(shared.Root(t), "docs", "jsdl-benchmarks.xsd")
	if _, err := run(text, nil, xmllint, "--nonet", "--noout", "--schema", schema, "-"); err != nil {
		t.Error(err)
	}
	if _, err := run(strings.Replace(text, "500", "-1", 1), nil, xmllint, "--nonet", "--noout", "--schema", schema, "-"); err == nil {
		t.Error("the schema takes a negative bound")
	}
}
