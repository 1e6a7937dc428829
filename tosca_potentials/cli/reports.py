"""Writes the result of `validate` and `check`."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

import tosca_potentials as tp
from tosca_potentials.cli.output import paint_for, write

if TYPE_CHECKING:
    from tosca_potentials.diagnostics.reports import Report

REPORT_FORMATS = ("text", "json", "sarif", "github")


def write_report(report: Report, chosen: str, arguments: argparse.Namespace) -> int:
    """Gives the exit status."""
    if chosen == "json":
        from tosca_potentials.export.json_text import json_text
        from tosca_potentials.export.report_json import report_document

        content = json_text(report_document(report))
    elif chosen == "sarif":
        content = tp.to_sarif(report)
    elif chosen == "github":
        from tosca_potentials.export.report_ci import github_commands

        content = github_commands(report)
    else:
        from tosca_potentials.export.report_text import report_text

        content = report_text(report, paint_for(sys.stdout, arguments.output))
    write(content, arguments.output)
    return 0 if report.valid else 1
