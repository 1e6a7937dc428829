"""Collects what is wrong with a plan, each at its place in the plan's file or else in the design."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from attrs import evolve

from tosca_potentials.diagnostics.findings import Finding, Findings, Misspelling
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.topology.plans import Plan

_MOST_OF_A_KIND = 100


class Faults:
    def __init__(self, plan: Plan) -> None:
        self._root = plan.at
        self._found = Findings()
        self._counts: Counter[str] = Counter()
        self._first_left_out: dict[str, Finding] = {}
        self.blamed: dict[str, Finding] = {}
        """The instances that a mistake is about, each with its first."""

    def at(self, design: Span, key: str | int | None, *steps: str | int) -> Span:
        """Inside an instance (by name), a relationship (by position) or the whole plan, if it came from a file."""
        if self._root is None:
            return design
        if key is None:
            return self._root.inside(*steps)
        return self._root.inside("instances" if isinstance(key, str) else "relationships", key, *steps)

    def add(self, code: str, at: Span, message: str, *notes: str, about: Collection[str] = ()) -> None:
        self.keep(Finding(code, at, message, notes), about)

    def unknown(self, code: str, at: Span, message: str, name: str, known: Collection[str]) -> None:
        self.keep(Finding(code, at, message, misspelling=Misspelling(name, known)))

    def keep(self, finding: Finding, about: Collection[str] = ()) -> None:
        for name in about if finding.is_mistake else ():
            self.blamed.setdefault(name, finding)
        if self._counts[finding.code] >= _MOST_OF_A_KIND:
            self._first_left_out.setdefault(finding.code, finding)
        elif finding in self._found:
            return
        else:
            self._found.keep(finding)
        self._counts[finding.code] += 1

    def findings(self) -> Findings:
        findings = Findings()
        findings.extend(self._found)
        for code, finding in self._first_left_out.items():
            more = self._counts[code] - _MOST_OF_A_KIND - 1
            findings.keep(evolve(finding, notes=(*finding.notes, f"and {more} more of this kind")) if more else finding)
        return findings
