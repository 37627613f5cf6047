"""Prints a workbook as JSON, as openpyxl reads it. Any warning from openpyxl is an error."""

import json
import sys
import warnings

import openpyxl


def main(path: str) -> None:
    warnings.simplefilter("error", UserWarning)
    sheets = [
        {
            "name": sheet.title,
            "frozen": sheet.freeze_panes,
            "filter": sheet.auto_filter.ref,
            "rows": [["" if cell.value is None else f"{cell.data_type}:{cell.value}" for cell in row] for row in sheet.rows],
        }
        for sheet in openpyxl.load_workbook(path)
    ]
    json.dump(sheets, sys.stdout)


main(sys.argv[1])
