"""A plan's numbers as a workbook: the assumptions, and all the rest as formulas that hold their values."""

import io
import re
from typing import Any

import xlsxwriter

from incubator.report.portfolio.numbers import LABELS, unit_of
from incubator.report.text import EXCEL_CELL_LIMIT, shorten
from incubator.schemas.numbers import Numbers
from incubator.ventures.sums import MONTHS, SAFE_RUNWAY, SWING, compute, months, swings

_FIRST_ROW = 5
_FORMATS = {"count": "#,##0", "money": "#,##0;[Red]-#,##0", "share": "0.0%", "tenths": "#,##0.0"}
_NO_VALUE = "n/a"
# In closed form, since each row of "What matters" would otherwise need 36 rows of its own.
_LAST_CASH = (
    "raise_amount+price/12*gross_margin*SUMPRODUCT((1-yearly_churn/12)^(36-each_month),"
    "new_customers_1*each_month+(new_customers_2-new_customers_1)*(each_month>12)*(each_month-12)"
    "+(new_customers_3-new_customers_2)*(each_month>24)*(each_month-24))/12"
    "-acquisition_cost*(new_customers_1+new_customers_2+new_customers_3)"
    "-12*(monthly_costs_1+monthly_costs_2+monthly_costs_3)"
)

Formula = tuple[str, float | str | None, str]
"""A formula, its value and the name of its format."""


def workbook(title: str, label: str, numbers: Numbers) -> bytes:
    """`label` says who wrote the assumptions."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        heading = [
            shorten(title, 200),
            f"{label} Sums are in {numbers.currency}. The yellow cells set all the rest.",
        ]
        _assumptions(book, heading, numbers)
        _months(book, heading, numbers)
        _what_matters(book, heading, numbers)
    return file.getvalue()


def _sheet(book: Any, name: str, heading: list[str], columns: dict[str, int]) -> Any:
    sheet = book.add_worksheet(name)
    sheet.write_string(0, 0, heading[0], book.add_format({"bold": True, "font_size": 14}))
    sheet.write_string(1, 0, heading[1])
    for number, (head, width) in enumerate(columns.items()):
        align = "left" if width > 20 else "right"
        sheet.set_column(number, number, width)
        sheet.write_string(3, number, head, book.add_format({"bold": True, "bottom": 1, "align": align}))
    sheet.freeze_panes(_FIRST_ROW - 1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet


def _formulas(book: Any, sheet: Any, row: int, column: int, cells: list[Formula]) -> None:
    for number, (formula, value, unit) in enumerate(cells, column):
        style = book.add_format({"num_format": _FORMATS[unit], "align": "right"})
        sheet.write_formula(row - 1, number, f"={formula}", style, _NO_VALUE if value is None else value)


def _assumptions(book: Any, heading: list[str], numbers: Numbers) -> None:
    sheet = _sheet(book, "Numbers", heading, {"Assumption": 44, "Value": 16, "  Basis": 100})
    top, wrapped = book.add_format({"valign": "top"}), book.add_format({"text_wrap": True, "indent": 1})
    for row, (field, value) in enumerate(numbers.values().items(), _FIRST_ROW):
        unit = unit_of(numbers, field)
        shown = "#,##0.00" if value % 1 and unit != "share" else _FORMATS[unit]
        style = book.add_format({"num_format": shown, "bg_color": "#FFF6D5", "valign": "top"})
        sheet.write_string(f"A{row}", LABELS[field], top)
        sheet.write_number(f"B{row}", value, style)
        sheet.write_string(f"C{row}", shorten(getattr(numbers, field).basis, EXCEL_CELL_LIMIT), wrapped)
        bounds = {"criteria": "between", "minimum": 0, "maximum": 1 if unit == "share" else 1e15}
        sheet.data_validation(f"B{row}", {"validate": "decimal", **bounds})
        book.define_name(field, f"=Numbers!$B${row}")
    first = _FIRST_ROW + len(LABELS) + 2
    sheet.write_row(first - 2, 0, ["What follows", ""], book.add_format({"bold": True, "bottom": 1}))
    for row, (label, cell) in enumerate(_results(numbers).items(), first):
        sheet.write_string(f"A{row}", label)
        _formulas(book, sheet, row, 1, [cell])


def _results(numbers: Numbers) -> dict[str, Formula]:
    sums, given, none = compute(numbers), numbers.values(), f'"{_NO_VALUE}"'
    profit, cost = given["price"] * given["gross_margin"], given["acquisition_cost"]
    checks = {
        f"Under {SAFE_RUNWAY} months of runway?": (
            f"SUM(Months!I5:I{_FIRST_ROW - 1 + SAFE_RUNWAY})>0",
            sums.runway_months is not None and sums.runway_months < SAFE_RUNWAY,
        ),
        "More customers than reachable buyers?": (
            "ROUND(MAX(Months!C5:C40),0)>reachable_buyers",
            round(max(month.customers for month in months(numbers))) > given["reachable_buyers"],
        ),
        "Does a customer leave before paying back?": (
            "OR(price*gross_margin<yearly_churn*acquisition_cost,AND(price*gross_margin=0,acquisition_cost>0))",
            profit < given["yearly_churn"] * cost or profit == 0 < cost,
        ),
    }
    return {
        "Total market": ("buyers*price", sums.tam, "money"),
        "Reachable market": ("reachable_buyers*price", sums.sam, "money"),
        **{
            f"Revenue rate, month {12 * year}": (f"Months!E{_FIRST_ROW - 1 + 12 * year}", arr, "money")
            for year, arr in enumerate(sums.arr, 1)
        },
        "Payback, in months": (
            f"IFERROR(12*acquisition_cost/(price*gross_margin),{none})",
            sums.payback_months,
            "tenths",
        ),
        "Lifetime profit to cost": (
            f"IFERROR(price*gross_margin/(yearly_churn*acquisition_cost),{none})",
            sums.ltv_to_cac,
            "tenths",
        ),
        "Runway, in months": (
            f'IFERROR(MATCH(1,Months!I5:I40,0)-1,"over {MONTHS}")',
            f"over {MONTHS}" if sums.runway_months is None else sums.runway_months,
            "count",
        ),
        "Lowest cash": ("MIN(Months!H5:H40)", sums.lowest_cash, "money"),
        "Break-even month": (f"IFERROR(MATCH(1,Months!J5:J40,0),{none})", sums.break_even_month, "count"),
        "Dilution": (f"IFERROR(raise_amount/(raise_amount+pre_money),{none})", sums.dilution, "share"),
        **{
            question: (f'IF({formula},"YES","no")', "YES" if holds else "no", "count")
            for question, (formula, holds) in checks.items()
        },
    }


def _months(book: Any, heading: list[str], numbers: Numbers) -> None:
    heads = ["Month", "New customers", "Customers", "Revenue", "Revenue rate"]
    heads += ["Selling and costs", "Cash flow", "Cash", "Cash below 0", "Cash grows"]
    sheet, given = _sheet(book, "Months", heading, dict.fromkeys(heads, 16)), numbers.values()
    book.define_name("each_month", "=Months!$A$5:$A$40")
    for row, month in enumerate(months(numbers), _FIRST_ROW):
        year = (month.number + 11) // 12
        kept, cash = (f"C{row - 1}", f"H{row - 1}") if month.number > 1 else ("0", "raise_amount")
        cells: list[Formula] = [
            (f"new_customers_{year}/12", month.new_customers, "tenths"),
            (f"{kept}*(1-yearly_churn/12)+B{row}", month.customers, "tenths"),
            (f"C{row}*price/12", month.revenue, "money"),
            (f"C{row}*price", month.customers * given["price"], "money"),
            (f"B{row}*acquisition_cost+monthly_costs_{year}", month.spent, "money"),
            (f"D{row}*gross_margin-F{row}", month.cash_flow, "money"),
            (f"{cash}+G{row}", month.cash, "money"),
            (f"IF(ROUND(H{row},2)<0,1,0)", int(round(month.cash, 2) < 0), "count"),
            (f"IF(ROUND(G{row},2)>0,1,0)", int(round(month.cash_flow, 2) > 0), "count"),
        ]
        sheet.write_number(f"A{row}", month.number)
        _formulas(book, sheet, row, 1, cells)


def _what_matters(book: Any, heading: list[str], numbers: Numbers) -> None:
    heads = ["A quarter lower", "A quarter higher", "Month 36 cash, lower", "Month 36 cash, higher"]
    sheet = _sheet(book, "What matters", heading, {"Assumption": 30} | dict.fromkeys(heads, 20))
    for row, swing in enumerate(swings(numbers), _FIRST_ROW):
        field, unit = swing.field, unit_of(numbers, swing.field)
        higher = f"{field}*{1 + SWING}"
        cells: list[Formula] = [
            (f"{field}*{1 - SWING}", swing.lower, unit),
            (f"MIN({higher},1)" if unit == "share" else higher, swing.higher, unit),
            (re.sub(rf"\b{field}\b", f"B{row}", _LAST_CASH), swing.cash_if_lower, "money"),
            (re.sub(rf"\b{field}\b", f"C{row}", _LAST_CASH), swing.cash_if_higher, "money"),
        ]
        sheet.write_string(f"A{row}", LABELS[field])
        _formulas(book, sheet, row, 1, cells)
