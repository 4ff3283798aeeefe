"""Starting on odd hosts, with odd arguments, and failing clearly."""
import os
import shutil
from pathlib import Path

import pytest

from harness import machine
from harness.box import wait_for
from harness.probes import compile_c, python
from harness.processes import children


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -9 $$", 137), ("true", 0)])
def test_the_status_is_the_commands(box, script, status):
    assert box.inside(script).returncode == status


def test_commands_that_cannot_run(box):
    box.write("plain", "text")
    assert box.hutch("./plain").returncode == 126
    missing = box.hutch("no-such-program")
    assert (missing.returncode, missing.stderr) == \
        (127, "hutch: no-such-program: command not found\n")


def test_with_no_command_the_shell_runs(box):
    assert box.hutch(input="echo $BASH_VERSION").out


def test_the_commands_arguments_arrive_untouched(box):
    words = ["-s", "--", "--help", "", "--config", "a b", "status"]
    assert box.hutch("printf", "[%s]", *words).out == "".join(f"[{word}]" for word in words)


def test_two_dashes_run_a_program_named_like_a_subcommand(box):
    box.write("bin/status", "#!/bin/sh\necho program", 0o755)
    path = {"PATH": f"{box.project}/bin:{box.env['PATH']}"}
    assert box.hutch("--", "status", env=path).out == "program"


@pytest.mark.parametrize("arguments, words", [
    (["--masks", "x"], ["--masks", '"--mask"']),
    (["-x"], ["-x"]),
    (["--map", "/no/such"], ["/no/such"]),
    (["--allow-host", "https://example.com/"], ["https://example.com/"]),
    (["--allow-host", "example.com:0"], ["port"]),
    (["--allow-host", "10.0.0.1:80"], ["--allow-private-host"]),
    (["--allow-private-host", "169.254.0.1:80"], ["link-local"]),
    (["--gateway-range", "127.0.0.0/8"], ["--gateway-range"]),
    (["--timeout", "soon"], ["--timeout"]),
    (["--lockdown=yes"], ["--lockdown"]),
    (["--revoke"], ["trust"]),
    (["--status-fd", "77"], ["77"]),
])
def test_bad_input_is_one_line_and_nothing_runs(box, arguments, words):
    result = box.hutch(*arguments, "touch", "ran")
    result.refused(*words)
    assert result.stderr.count("\n") == 1 and not box.path("ran").exists()


@pytest.mark.parametrize("folder", ["/", "/home", "~"])
def test_home_and_above_are_no_project(box, folder):
    box.hutch("true", cwd=folder).refused("home folder")


def test_home_and_project_reached_through_links(box):
    box.link("/srv/people", "/home")
    box.link("~/work", "project")
    box.link("~/.dangling", "/nowhere")
    box.link("~/.vimrc", box.write("~/dotfiles/vimrc", "set nu\n"))
    env = {"HOME": "/srv/people/tester", "PWD": "/srv/people/tester/work"}
    script = "echo $HOME; cat ~/.vimrc; echo x > ~/work/made; ls ~/dotfiles; true"
    assert box.inside(script, "--map", "~/.vimrc", env=env).out == "/srv/people/tester\nset nu"
    assert box.read("made") == "x\n"


def test_path_through_run_into_a_store(box):
    machine.overlay("/opt")
    box.write("/opt/store/abc-system/sw/bin/greet", "#!/usr/bin/env sh\necho hello", 0o755)
    box.link("/run/current-system", "/opt/store/abc-system")
    path = {"PATH": "/run/current-system/sw/bin:" + box.env["PATH"]}
    assert box.hutch("greet", env=path).out == box.inside("greet", env=path).out == "hello"


@pytest.mark.parametrize("option", ["--network", "--allow-host=example.test"])
def test_name_files_that_are_links_into_run(box, internet, option):
    internet.http("example.test")
    for name in ("hosts", "resolv.conf"):
        box.write(f"/run/wsl/{name}", Path("/etc", name).read_text())
        box.link(f"/run/step-{name}", f"wsl/{name}")
        Path("/etc", name).unlink()
        box.link(f"/etc/{name}", f"../run/step-{name}")
    result = box.inside("curl -sS http://example.test; grep -c nameserver /etc/resolv.conf", option)
    assert result.out == "hello from example.test1"


def test_an_agent_under_home_runs_with_its_interpreter(box):
    version = box.mkdir("~/.nvm/versions/v1")
    shutil.copy("/bin/sh", box.mkdir(version / "bin") / "interpreter")
    box.write(version / "lib/node_modules/agent/data", "data ")
    box.write(version / "lib/node_modules/agent/cli", "#!/usr/bin/env interpreter\n"
              'cat "$(dirname "$(readlink -f "$0")")/data" ~/.nvm/token ~/secret; echo ran', 0o755)
    box.link(version / "bin/agent", "../lib/node_modules/agent/cli")
    box.link("~/.local/bin/agent", version / "bin/agent")
    box.write("~/secret", "secret ")
    path = {"PATH": f"{box.home}/.local/bin:{version}/bin:{box.env['PATH']}"}
    assert box.hutch("agent", env=path).out == "data ran"
    assert box.run("agent", env=path).out == "data secret ran"


def test_refused_user_namespaces_name_the_sysctl(box):
    script = "echo 0 > /proc/sys/user/max_user_namespaces; hutch {}"
    box.run("unshare", "-Ur", "sh", "-c", script.format("echo ran")).refused("max_user_namespaces")
    doctor = box.run("unshare", "-Ur", "sh", "-c", script.format("doctor"))
    assert doctor.returncode == 1 and "FAILED" in doctor.stdout
    assert "max_user_namespaces" in doctor.stderr


def test_a_containers_filter_is_named(box):
    probe = compile_c(box, "~/filtered", """
        #include <errno.h>
        #include <linux/sched.h>
        #include <seccomp.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
            seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1,
                             SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER));
            return seccomp_load(filter) || execvp(argv[1], argv + 1);
        }""", "-lseccomp")
    box.run(probe, "hutch", "echo", "ran").refused("seccomp")


def test_a_refused_proc_is_named(box):
    machine.mount("/dev/null", "/proc/loadavg", flags=machine.MS_BIND)
    box.hutch("echo", "ran").refused("/proc", "systempaths")


def test_doctor_passes_here(box):
    assert "ok      a whole launch" in box.hutch("doctor").out


@pytest.mark.parametrize("text, cause", [('{"masks": []}', "did you mean"), ("{", ":1:")])
def test_doctor_fails_on_a_configuration_that_stops_every_launch(box, text, cause):
    file = box.write("~/.config/hutch/config.json", text)
    result = box.hutch("doctor")
    assert result.returncode == 1 and f"FAILED  {file}" in result.stdout and cause in result.stderr
    box.write(file, {"mask": ".env"})
    assert f"ok      {file}" in box.hutch("doctor").out


def test_a_user_from_a_directory_service_has_a_name(box):
    """The module answers only where it can read its database, which is not inside."""
    machine.overlay("/usr")
    library = compile_c(box, "~/libnss_directory.so.2", """
        #include <nss.h>
        #include <pwd.h>
        #include <unistd.h>
        enum nss_status _nss_directory_getpwuid_r(uid_t uid, struct passwd *found) {
            *found = (struct passwd){"remote", "x", uid, uid, "", "/home/tester", "/bin/sh"};
            return access("/run/directory", F_OK) ? NSS_STATUS_UNAVAIL : NSS_STATUS_SUCCESS;
        }""", "-shared", "-fPIC")
    shutil.copy(library, "/usr/lib")
    box.write("/run/directory")
    machine.replace("/etc/nsswitch.conf", "passwd: files directory\nhosts: resolve files\n")
    machine.replace("/etc/passwd", "root:x:0:0::/root:/bin/sh\n")
    assert box.inside("whoami; grep hosts /etc/nsswitch.conf").out == "remote\nhosts: files dns"


@pytest.mark.parametrize("name", ["a b", "a:b", "it's \"x\"", "a\nb", "\udcff\033[2J", "[x]*"])
def test_odd_names_work_and_print_escaped(box, name):
    project, shared = box.mkdir(f"~/{name}"), box.mkdir(f"~/shared/{name}")
    box.write(shared / "file", "shared")
    box.write(project / ".env", "secret")
    options = ["--map", shared, "--mask", ".env"]
    assert box.hutch(*options, "cat", shared / "file", ".env", cwd=project).out == "shared"
    table = box.hutch("--dry-run", *options, "true", cwd=project).out
    assert all(line.isprintable() and line[0].isalpha() and line[10] == " "
               for line in table.split("\n"))
    assert box.plan(*options, "true", cwd=project)["project"] == str(project)


@pytest.mark.parametrize("flip", [1, -1])
def test_the_deeper_map_decides(box, flip):
    for folder in ("fixed", "~/data/out"):
        box.mkdir(folder)
    maps = ["--map=fixed", "--map=~/data", "--rw-map=~/data/out"][::flip]
    script = "for d in . fixed ~/data ~/data/out; do " \
             "touch $d/f 2>/dev/null && echo y || echo n; done"
    assert box.inside(script, *maps).out.split() == ["y", "n", "n", "y"]


def test_a_map_can_go_elsewhere_even_into_a_read_only_folder(box):
    box.write("~/data/file", "x")
    script = "cat /data/file /etc/new/place/file; test -f /etc/passwd; touch /etc/x || echo ran"
    assert box.inside(script, "--map=~/data:/data", "--map=~/data:/etc/new/place").out == "xxran"
    box.hutch("--map=~/data:stub", "true").refused("stub")


def test_a_link_in_the_project_cannot_choose_what_is_mapped(box):
    box.link("data", box.mkdir("~/.ssh"))
    box.hutch("--map", "data", "true").refused("leads out of the project")


def test_rename_works_between_project_folders(box):
    box.write("a/file")
    box.write("b/.env")
    box.hutch("--mask", "b/.env", *python("import os; os.rename('a/file', 'b/file')")).out
    assert box.path("b/file").exists()


def test_the_hosts_mounts_do_not_come_along(box):
    before = box.inside("wc -l < /proc/self/mountinfo").out
    for number in range(1000):
        os.makedirs(f"/srv/mounts/{number}")
        machine.mount("tmpfs", f"/srv/mounts/{number}", "tmpfs")
    assert box.inside("wc -l < /proc/self/mountinfo").out == before


@pytest.mark.parametrize("place", ["late", "/opt"])
def test_a_mount_that_the_host_makes_during_planning_is_seen(box, place):
    folder = box.mkdir("late").parent / place
    run = box.start("hutch", "--env-from-file", "/dev/fd/0", "cat", folder / "file")
    child = wait_for(lambda: children(run.pid))[0]
    wait_for(lambda: not os.path.samefile(f"/proc/{child}/ns/ipc", f"/proc/{run.pid}/ns/ipc"))
    wait_for(lambda: os.listdir(f"/proc/{child}/task") == [str(child)])
    machine.mount("tmpfs", folder, "tmpfs")
    (folder / "file").write_text("on the new mount\n")
    assert run.communicate("NAME=value\n", timeout=60) == ("on the new mount\n", "")


def test_a_mount_that_the_host_makes_before_the_draft_is_seen(box):
    run = box.start("hutch", "--config", "/dev/fd/0", "cat", "/opt/file")
    child = wait_for(lambda: children(run.pid))[0]
    wait_for(lambda: any(not os.path.samefile(task / "ns/mnt", f"/proc/{run.pid}/ns/mnt")
                         for task in Path(f"/proc/{child}/task").iterdir()))
    machine.mount("tmpfs", "/opt", "tmpfs")
    Path("/opt/file").write_text("on the new mount\n")
    assert run.communicate("{}", timeout=60) == ("on the new mount\n", "")


def test_a_system_folder_is_writable_only_where_the_plan_says_so(box):
    machine.mount("tmpfs", "/opt", "tmpfs")
    assert "Read-only file system" in box.inside("touch /opt/made").stderr
    box.inside("touch /opt/made", "--rw-map", "/opt").out
    assert os.listdir("/opt") == ["made"]


def test_a_descriptor_that_the_caller_did_not_pass_is_not_read(box):
    box.hutch("--env-from-file", "/dev/fd/3", "true").refused("/dev/fd/3", "Bad file descriptor")


def test_closed_streams_are_harmless(box):
    box.outside("hutch sh -c 'echo x > made' <&- >&- 2>&-").out
    assert box.read("made") == "x\n"


@pytest.mark.parametrize("prefix", [[], ["taskset", "-c", min(os.sched_getaffinity(0))]])
def test_the_command_keeps_the_callers_cores(box, prefix):
    ask = ["grep", "Cpus_allowed_list", "/proc/self/status"]
    assert box.run(*prefix, "hutch", *ask).out == box.run(*prefix, *ask).out


def test_more_maps_than_the_soft_limit_on_open_files(box):
    maps = [f"--map={box.write(f'~/many/{number}')}" for number in range(200)]
    script = "ls ~/many | wc -l; ulimit -n"
    result = box.run("prlimit", "--nofile=64:", "hutch", *maps, "sh", "-c", script)
    assert result.out == "200\n64"
