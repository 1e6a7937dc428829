"""Collects what is wrong with a plan, each at its place in the plan's file, or else in the design."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from attrs import evolve

from tosca_potentials.diagnostics.findings import Finding, Findings, Misspelling
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.topology.plans import Plan

_MOST_OF_ONE_CODE = 100


class PlanFindings:
    """The findings about one plan. Beyond 100 of one code, they are only counted."""

    def __init__(self, plan: Plan, design_at: Span) -> None:
        """`design_at` is the place for what concerns the whole of a plan that was not read from a file."""
        self._root = plan.at
        self._listed = plan.instances
        self._design_at = design_at
        self._kept = Findings()
        self._counts: Counter[str] = Counter()
        self._first_left_out: dict[str, Finding] = {}
        self.has_mistakes = False

    def at(self, *steps: str | int) -> Span:
        """Returns the place that the keys and positions lead to in the plan's file."""
        return self._design_at if self._root is None else self._root.inside(*steps)

    def at_instance(self, instance: BoundInstance, *steps: str) -> Span:
        """Returns the place of an instance, or of a key inside it."""
        if self._root is None or instance.name not in self._listed:
            return instance.template.at
        return self._root.inside("instances", instance.name, *steps)

    def at_relationship(self, relationship: BoundRelationship, *steps: str) -> Span:
        """Returns the place of a relationship, or of a key inside it."""
        if self._root is None or relationship.position is None:
            return relationship.assignment.at if relationship.assignment else relationship.source.template.at
        return self._root.inside("relationships", relationship.position, *steps)

    def add(self, code: str, at: Span, message: str, *notes: str) -> None:
        self.keep(Finding(code, at, message, notes))

    def unknown(self, code: str, at: Span, message: str, name: str, known: Collection[str]) -> None:
        """Reports a name that does not exist, with the names that it may have been meant to be."""
        self.keep(Finding(code, at, message, misspelling=Misspelling(name, known)))

    def keep(self, finding: Finding) -> None:
        self.has_mistakes = self.has_mistakes or finding.is_mistake
        if self._counts[finding.code] >= _MOST_OF_ONE_CODE:
            self._first_left_out.setdefault(finding.code, finding)
        elif finding in self._kept:
            return
        else:
            self._kept.keep(finding)
        self._counts[finding.code] += 1

    def collected(self) -> Findings:
        """Returns those to show. The last of a code says how many more there are."""
        findings = Findings()
        findings.extend(self._kept)
        for code, finding in self._first_left_out.items():
            more = self._counts[code] - _MOST_OF_ONE_CODE - 1
            findings.keep(evolve(finding, notes=(*finding.notes, f"and {more} more of this kind")) if more else finding)
        return findings
