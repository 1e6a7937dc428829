"""Short ways to write a design and a topology for it. The types are those of common/types.yaml."""

import json
import textwrap
from pathlib import Path

import tosca_potentials as tp
from tosca_potentials.checking import audit

TYPES = (Path(__file__).parent / "common/types.yaml").read_text()
HEAD = """\
tosca_definitions_version: tosca_2_0
imports: [{profile: "potentials:1.0", namespace: p}, types.yaml]
service_template:
"""


def file_text(nodes="", policies="", mappings=None):
    """Each line of `nodes` is a template, and each line of `policies` a policy."""
    text = HEAD + (f"  substitution_mappings: {mappings}\n" if mappings else "")
    if nodes:
        text += "  node_templates:\n" + textwrap.indent(textwrap.dedent(nodes).strip(), "    ") + "\n"
    if policies:
        text += "  policies:\n" + textwrap.indent(textwrap.dedent(policies).strip(), "    - ") + "\n"
    return text


def load(folder, nodes, policies="", *, site=None, offers=(), operator=(), **options):
    """`site`, each offer and each of the operator's files of policies are the text of a file."""

    def save(name, text):
        (folder / name).write_text(text)
        return folder / name

    save("types.yaml", TYPES)
    if site is not None:
        options["inventory"] = save("site.yaml", site)
    if operator:
        options["policies"] = [save(f"operator{number}.yaml", text) for number, text in enumerate(operator)]
    catalog = [save(f"offer{number}.yaml", text) for number, text in enumerate(offers)]
    return tp.load(save("service.yaml", file_text(nodes, policies)), catalog=catalog, **options)


def topology(text, state=None, **keys):
    """Reads words such as `a_0`, `web_0>a_0` for hosting, `web_0:uses>db_0`, `box_0=site/a_0` and `db_0@offer0`."""
    instances, relationships = {}, []

    def add(name):
        template = "/".join(part.rpartition("_")[0] or part for part in name.split("/"))
        return instances.setdefault(name, {"template": template})

    for word in text.split():
        if ">" in word:
            start, target = word.split(">")
            source, _, requirement = start.partition(":")
            add(source)
            add(target)
            relationships.append({"source": source, "requirement": requirement or "host", "target": target})
        elif "=" in word:
            add(word.split("=")[0])["selected"] = word.split("=")[1]
        elif "@" in word:
            add(word.split("@")[0])["substitution"] = word.split("@")[1] + ".yaml"
        else:
            add(word)
    for name, stored in (state or {}).items():
        add(name).update(stored)
    return tp.read_plan(tp.Text(json.dumps({"instances": instances, "relationships": relationships, **keys})))


def objective(graph, text, previous=None, **keys):
    """The objective of a topology that must be valid."""
    result = audit(graph, topology(text, **keys), previous and topology(previous))
    assert [finding.message for finding in result.findings if finding.is_mistake] == []
    return result.objective


def refusal(graph, text, **keys):
    """The codes and messages of the errors of a topology that must be invalid."""
    errors = tp.check(graph, topology(text, **keys)).errors
    assert errors
    return "\n".join(f"{error.code}: {error.message} {' '.join(error.notes)}" for error in errors)


def warnings(graph, text, **keys):
    report = tp.check(graph, topology(text, **keys))
    assert report.valid
    return "\n".join(f"{found.code}: {found.message} {' '.join(found.notes)}" for found in report.diagnostics)
