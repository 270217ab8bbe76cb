"""The records that functions such as `opforge.check` return. Their fields are those of the JSON."""

from opforge._models.check_records import CheckReport as CheckReport
from opforge._models.check_records import Problem as Problem
from opforge._models.compare.records import Change as Change
from opforge._models.compare.records import Comparison as Comparison
from opforge._models.compare.records import Differences as Differences
from opforge._models.verdict import Node as Node
from opforge._models.verdict import Output as Output
