"""The records that functions such as `opforge.check` return. Their fields are those of the JSON."""

from opforge._models.check_records import CheckReport as CheckReport
from opforge._models.check_records import Problem as Problem
