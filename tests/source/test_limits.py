"""Past each limit there is one clear error; long honest chains just work."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tosca_potentials as tp

V2 = "tosca_definitions_version: tosca_2_0\n"
LINKS = 5000
TYPES = """
capability_types: {Peer: {}}
group_types: {Pool: {}}
node_types:
  Thing:
    properties:
      text: {type: string, default: x}
      items: {type: list, required: false}
    capabilities: {peer: Peer}
    requirements: [peer: Peer]
"""


def service(lines, rest=""):
    return V2 + TYPES + "service_template:\n  node_templates:\n" + "".join(f"    {line}\n" for line in lines) + rest


def doubling(name, first, template):
    steps = (
        f"n{n + 1}: {{type: Thing, properties: {{{name}: {template.replace('@', f'{{$get_property: [n{n}, {name}]}}')}}}}}"
        for n in range(60)
    )
    return service([f"n0: {{type: Thing, properties: {{{name}: {first}}}}}", *steps])


def matching(pattern, text):
    return f"{V2}node_types: {{T: {{properties: {{p: {{type: string, default: {text}, validation: {{$matches: [$value, '{pattern}']}}}}}}}}}}"


LAUGHS = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
TOO_MUCH = {
    "nesting": (V2 + "metadata: {a: " + "[" * 100_000 + "]" * 100_000 + "}", "deeper than 200"),
    "nesting through aliases": (
        V2 + "metadata:\n  a0: &a0 []\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300)),
        "deeper than 200",
    ),
    "aliases": (V2 + "metadata:\n  a0: &a0 [x]\n" + LAUGHS, "aliases expand"),
    "alias in itself": (V2 + "metadata: &a {again: *a}", "inside the value"),
    "imports": (V2 + "imports:\n" + "".join(f"  - f{n}.yaml\n" for n in range(10_001)), "more than 10,000 imports"),
    "string result": (doubling("text", "x", "{$concat: [@, @]}"), "16 MiB"),
    "nested result": (doubling("items", "[x]", "[@, @]"), "16 MiB"),
    "pattern to compile": (matching("((a{1000}){1000}){1000}", "a"), "to compile"),
    "pattern to match": (matching("^(a|aa)+$", "a" * 80 + "b"), "to match"),
    "default in itself": (
        V2 + "data_types: {D: {properties: {a: {type: D, default: {}}, b: {type: string, default: x}}}}",
        "without end",
    ),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_past_a_limit(case):
    text, words = TOO_MUCH[case]
    errors = tp.validate(tp.Text(text)).errors
    assert words in errors[0].message
    assert len(errors) <= 2


def test_a_file_over_128_mib(write):
    path = write("large.yaml", V2)
    os.truncate(path, 129 << 20)
    assert "128 MiB" in tp.validate(path).errors[0].message


def test_nesting_just_under_the_limit():
    text = service([f"n: {{type: Thing, properties: {{items: {'[' * 190}{{$concat: [a]}}{']' * 190}}}}}"])
    assert "[" * 190 + '"a"' in tp.to_json(tp.load(tp.Text(text)))


def chains(end):
    """Each link leads to the next, and the last to `end`: the first, for a cycle, or a plain one."""
    pairs = [(n, n + 1) for n in range(LINKS - 1)] + [(LINKS - 1, end)]
    thing = ["n: {type: Thing}"]
    return {
        "types": V2
        + "node_types:\n"
        + "".join(f"  T{n}: {{derived_from: T{m}}}\n" for n, m in pairs)
        + f"  T{LINKS}: {{}}\n",
        "values": service(
            [
                *(f"n{n}: {{type: Thing, properties: {{text: {{$get_property: [n{m}, text]}}}}}}" for n, m in pairs),
                f"n{LINKS}: {{type: Thing}}",
            ]
        ),
        "copies": service([*(f"n{n}: {{copy: n{m}}}" for n, m in pairs), f"n{LINKS}: {{type: Thing}}"]),
        "groups": service(
            thing,
            "  groups:\n"
            + "".join(f"    g{n}: {{type: Pool, members: [g{m}]}}\n" for n, m in pairs)
            + f"    g{LINKS}: {{type: Pool}}\n",
        ),
        "workflows": service(
            thing,
            "  workflows:\n"
            + "".join(f"    w{n}: {{steps: {{s: {{target: n, activities: [inline: w{m}]}}}}}}\n" for n, m in pairs)
            + f"    w{LINKS}: {{}}\n",
        ),
    }


@pytest.mark.parametrize("kind", chains(0))
def test_a_long_chain_works_and_a_cycle_is_one_error(kind):
    assert tp.validate(tp.Text(chains(LINKS)[kind])).errors == ()
    [error] = tp.validate(tp.Text(chains(0)[kind])).errors
    assert error.code == "cycle"
    assert len(error.message) < 300


def test_a_long_chain_of_imports(write):
    for n in range(LINKS):
        write(
            f"f{n}.yaml",
            f"{V2}imports: [f{n + 1}.yaml]\nnode_types: {{T{n}: {{derived_from: T{n + 1}}}, U{n}: {{derived_from: T{LINKS}}}}}",
        )
    last = write(f"f{LINKS}.yaml", f"{V2}node_types: {{T{LINKS}: {{}}}}")
    assert tp.validate(last.with_name("f0.yaml")).diagnostics == ()


def test_a_long_chain_of_filters_that_read_the_next_relationship():
    test = "{{$equal: [$get_property: [SELF, TARGET, text], $get_property: [n{}, RELATIONSHIP, peer, TARGET, text]]}}"
    lines = [
        f"n{n}: {{type: Thing, requirements: [peer: {{node_filter: {test.format(n + 1)}}}]}}" for n in range(LINKS)
    ]
    lines += [f"n{LINKS}: {{type: Thing, requirements: [peer: hub]}}", "hub: {type: Thing, properties: {text: hub}}"]
    [potential] = tp.load(tp.Text(service(lines))).nodes["n0"].requirements["peer"].potentials
    assert (potential.node.name, potential.conditional) == ("hub", False)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\x7fELF\0\0hunter2", "binary"),
        (b"root:hunter2:0:0\n", "not a TOSCA file"),
        (b"password: hunter2\npassword: again\n", "not a TOSCA file"),
        (b"password: [hunter2\n", "invalid YAML"),
    ],
)
def test_what_is_not_tosca_is_not_echoed(content, words, write):
    for path in (write("other.yaml", content), write("main.yaml", V2 + "imports: [other.yaml]")):
        report = tp.validate(path)
        assert words in report.errors[0].message
        assert "hunter2" not in tp.to_json(report)


def test_unreadable_files(write, tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    report = tp.validate(tmp_path / "absent.yaml", write("main.yaml", V2 + "imports: [pipe.yaml]"), "nul\0.yaml")
    assert [each.code for each in report.errors] == ["unreadable-file", "import-failed", "unreadable-file"]


def start(*arguments, **streams):
    return subprocess.Popen(
        [sys.executable, "-m", "tosca_potentials", *map(str, arguments)], stderr=subprocess.PIPE, **streams
    )


def test_a_closed_pipe_ends_quietly(write):
    with start(
        "graph",
        write("a.yaml", service(f"n{n}: {{type: Thing}}" for n in range(2000))),
        "--format",
        "json",
        "--ignore",
        "missing-entry-schema",
        stdout=subprocess.PIPE,
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_reported(write):
    with open("/dev/full", "wb") as full, start("validate", write("a.yaml", V2), stdout=full) as process:
        assert b"no space left" in process.stderr.read()
        assert process.wait() == 1


def test_a_failed_write_leaves_the_old_file(write, tmp_path):
    import resource

    path, old = write("a.yaml", service(["n: {type: Thing}"])), write("out.json", "old")
    with start(
        "graph", path, "-o", old, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    ) as process:
        assert b"cannot write" in process.stderr.read()
        assert process.wait() == 1
    assert (old.read_text(), sorted(os.listdir(tmp_path))) == ("old", ["a.yaml", "out.json"])


def test_an_interrupt_leaves_no_traceback_and_no_output(tmp_path):
    os.mkfifo(tmp_path / "slow.yaml")
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with (
        start("graph", tmp_path / "slow.yaml", "-o", tmp_path / "out.json", **restore) as process,
        open(tmp_path / "slow.yaml", "w"),
    ):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert os.listdir(tmp_path) == ["slow.yaml"]


def test_a_long_chain_of_substitutions(write):
    folder = write("types.yaml", V2 + "node_types:\n" + "".join(f"  T{n}: {{}}\n" for n in range(LINKS + 1))).parent

    def level(number, mappings=""):
        inner = f"  node_templates: {{n: {{type: T{number}, directives: [substitute]}}}}\n"
        return tp.Text(
            f"{V2}imports: [types.yaml]\nservice_template:\n{mappings}{inner}", str(folder / f"{number}.yaml")
        )

    catalog = [level(n + 1, f"  substitution_mappings: {{node_type: T{n}}}\n") for n in range(LINKS)]
    plan = tp.plan(tp.load(level(0), catalog=catalog))
    assert (plan.status, len(plan.instances)) == ("optimal", LINKS + 1)
