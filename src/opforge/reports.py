"""The records that functions such as `opforge.check` return. Their fields are those of the JSON."""

from opforge._models.check_records import CheckReport as CheckReport
from opforge._models.check_records import Problem as Problem
from opforge._models.compare.records import Change as Change
from opforge._models.compare.records import Comparison as Comparison
from opforge._models.compare.records import Differences as Differences
from opforge._models.impact.program_records import BackEndVerdict as BackEndVerdict
from opforge._models.impact.program_records import CallPlace as CallPlace
from opforge._models.impact.program_records import MissingKernel as MissingKernel
from opforge._models.impact.records import DryRun as DryRun
from opforge._models.impact.records import ImpactReport as ImpactReport
from opforge._models.impact.records import Misfit as Misfit
from opforge._models.impact.records import Mistake as Mistake
from opforge._models.impact.records import NodePlace as NodePlace
from opforge._models.impact.records import OperatorChange as OperatorChange
from opforge._models.impact.records import OperatorImpact as OperatorImpact
from opforge._models.impact.records import OpsetMove as OpsetMove
from opforge._models.impact.records import ProviderVerdict as ProviderVerdict
from opforge._models.impact.records import RuntimeVerdict as RuntimeVerdict
from opforge._models.impact.records import StuckNodes as StuckNodes
from opforge._models.verdict import Node as Node
from opforge._models.verdict import Output as Output
