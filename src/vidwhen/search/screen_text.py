"""The stream of text on screen."""

from collections.abc import Iterable

from vidwhen.search.footage import Footage
from vidwhen.search.hit import Hit
from vidwhen.search.plan import QueryPlan


def hits(footage: Footage, plan: QueryPlan, wanted: int) -> Iterable[Hit]:
    return footage.written(plan.asked.text, plan.asked.all) if plan.asked.text else ()
