from .errors import FitError as FitError
from .errors import GwaspathError as GwaspathError
from .errors import InputError as InputError
from .inputs.cohort import Cohort as Cohort
from .inputs.load import load_study as load_study
from .inputs.map_snps import map_snps as map_snps
from .io.results import read_result as read_result
from .io.results import write_result as write_result
from .methods.hiscom.stage import hiscom as hiscom
from .methods.sets.stage import set_test as set_test
from .methods.shards import Shard as Shard
from .methods.spca.fit_null import fit_null as fit_null
from .methods.spca.stage import spca as spca
from .report.stage import build_report as build_report
from .report.stage import write_figures as write_figures
from .report.stage import write_report as write_report
from .result import Result as Result
from .runtime import Runtime as Runtime
from .simulate.design import Design as Design
from .simulate.stage import simulate_cohort as simulate_cohort
from .simulate.stage import simulate_mosaic as simulate_mosaic
from .simulate.stage import simulate_traits as simulate_traits
from .study import Study as Study
from .workflow.plan import Plan as Plan
from .workflow.run import run as run
from .workflow.slurm import submit as submit

__version__: str
