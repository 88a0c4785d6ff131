"""`run --slurm`: the tests as a job array, and a dependent job that gathers them.

With N shards, task I does shard I of spca, task N + 1 hiscom, and task N + 2 set-test. The queue itself
says what is under way: jobs are named after the folder, and their comment is the plan's digest.
"""

import logging
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gwaspath.errors import GwaspathError, InputError
from gwaspath.io.atomic import atomic_outputs
from gwaspath.runtime import GB, MB, Runtime
from gwaspath.workflow.plan import Plan, digest
from gwaspath.workflow.run import Workflow
from gwaspath.workflow.steps import RECORDS, Step

log = logging.getLogger(__name__)

# A job in any other state, such as a cancelled one that is still completing, will do no more work.
_ALIVE = "PENDING,CONFIGURING,RUNNING,SUSPENDED,STOPPED,REQUEUED,REQUEUE_HOLD"
# A mistake is better found before a wait in the queue, but a login node should not read more than this.
_CHECKED_BYTES = 4 * GB


@dataclass(frozen=True)
class Submission:
    """The IDs of the jobs that were submitted; None where nothing had to be."""

    array: str | None
    gather: str | None


class _Job(NamedTuple):
    id: str  # of the whole array, for a task
    task: str  # not a number for the gather job
    plan: str


def _slurm(*command: str, script: str = "") -> str:
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
    if done.returncode:
        raise GwaspathError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def _queued(name: str) -> list[_Job]:
    options = [f"--user={os.getuid()}", "--all", "--noheader", "--array", f"--name={name}", f"--states={_ALIVE}"]
    listing = _slurm("squeue", *options, "--format=%F|%K|%k")
    return [_Job(*line.split("|", 2)) for line in listing.splitlines()]


def _unfinished(workflow: Workflow) -> dict[int, Step]:
    """The array's tasks that are not done."""
    stale = {name: step for name, step in workflow.steps.items() if not step.is_fresh()}
    shards = (workflow.shard_steps() or [stale["spca"]]) if "spca" in stale else []
    others = enumerate(("hiscom", "set-test"), workflow.plan.shards + 1)
    return {index: step for index, step in enumerate(shards, 1) if not step.is_fresh()} | {
        index: stale[name] for index, name in others if name in stale
    }


def _ranges(indices: Sequence[int]) -> str:
    """Sorted indices in sbatch's form: 1-3,7."""
    present = set(indices)
    firsts = [index for index in indices if index - 1 not in present]
    lasts = [index for index in indices if index + 1 not in present]
    return ",".join(f"{a}-{b}" if b > a else str(a) for a, b in zip(firsts, lasts, strict=True))


def _submitter(plan: Plan, options: Sequence[str]) -> Callable[..., str]:
    """Save the plan, and return `job(task, log, *more)`, which submits one job and returns its ID."""
    folder, text = plan.out_dir.resolve(), plan.to_json()
    (folder / "logs").mkdir(exist_ok=True)
    with atomic_outputs() as stage:
        plan_file = folder / RECORDS / f"plan-{digest(text)}.json"
        stage(plan_file).write_text(text, encoding="utf-8")
    # `python -m` imports from where it starts, which must not be a folder of the user's own scripts.
    start = shlex.join(["cd", str(Path(__file__).parents[2])])
    program = shlex.join([sys.executable, "-m", "gwaspath", "task", str(Path.cwd()), str(plan_file)])

    def job(task: str, log: str, *more: str) -> str:
        output = f"--output={str(folder).replace('%', '%%')}/logs/{log}"
        script = f"#!/bin/sh\n{start} && exec {program} {task}\n"
        return _slurm("sbatch", *options, "--parsable", output, *more, script=script).partition(";")[0]

    return job


def submit(
    plan: Plan, *, threads: int | None = None, memory: int | None = None, sbatch: Sequence[str] = ()
) -> Submission:
    """Map the SNPs here, then submit whatever is neither done nor in the queue, and return at once.

    Each job asks for `threads` CPUs, else one, and `memory` bytes, else the cluster's default. `sbatch` are
    further options for that program.
    """
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs Slurm's sbatch, which is not on the PATH")
    workflow, folder = Workflow(plan), plan.out_dir.resolve()
    if pipes := [path for path in plan.inputs() if not path.is_file()]:
        raise InputError(f"{pipes[0]} is not a file, so Slurm's nodes cannot read it")
    if "\\" in str(folder):
        raise InputError(f"Slurm cannot write logs in {folder}, because of the backslash")
    name, version = f"gwaspath-{digest(folder)[:8]}", digest(workflow.keys, plan.shards)
    with workflow.folder():
        # The queue first: a task that ends between the two looks is then seen as done, and never as lost.
        queue = _queued(name)
        if any(job.plan != version for job in queue):
            raise InputError(
                f"jobs with other inputs or options are still writing to {plan.out_dir}: "
                f"wait for them, or stop them with scancel --name={name}"
            )
        running = [job for job in queue if job.task.isdigit()]
        gathers = [job for job in queue if not job.task.isdigit()]
        tasks = sorted(_unfinished(workflow).keys() - {int(job.task) for job in running})
        if tasks and sum(path.stat().st_size for path in plan.inputs()) <= _CHECKED_BYTES:
            workflow.check_inputs()
        workflow.steps["map-snps"].update()
    if all(step.is_fresh() for step in workflow.steps.values()):
        log.info("everything in %s is up to date", plan.out_dir)
        return Submission(None, None)
    if gathers and not tasks:
        log.info("nothing to submit: all that is left is in the queue; see squeue --name=%s", name)
        return Submission(None, None)

    limits = [f"--cpus-per-task={threads or 1}", *([f"--mem={-(-memory // MB)}M"] if memory else [])]
    job = _submitter(plan, [*limits, *sbatch, f"--job-name={name}", f"--comment={version}"])
    array = None
    if tasks:
        array = job('"$SLURM_ARRAY_TASK_ID"', "%A_%a.log", f"--array={_ranges(tasks)}")
        log.info("submitted array %s with tasks %s", array, _ranges(tasks))
    # An earlier gather job would not wait for the new tasks.
    if gathers:
        _slurm("scancel", *(each.id for each in gathers))
    # With afterok, a failed task would leave the gather job waiting for ever; this way it names the task.
    awaited = sorted({each.id for each in running} | ({array} if array else set()))
    gather = job("0", "%j_gather.log", *([f"--dependency=afterany:{':'.join(awaited)}"] if awaited else []))
    log.info("submitted gather job %s; see squeue --name=%s, and %s", gather, name, plan.out_dir / "logs")
    return Submission(array, gather)


def run_task(plan: Plan, index: int, runtime: Runtime | None = None) -> None:
    """Do task `index` of the array, or with 0, gather the tasks and write the report."""
    workflow = Workflow(plan, runtime)
    if not workflow.steps["map-snps"].is_fresh():
        raise InputError("the map or its inputs changed after the jobs were submitted: submit them again")
    unfinished = _unfinished(workflow)
    if index:
        if index in unfinished:
            unfinished[index].update()
    elif unfinished:
        raise GwaspathError(
            f"tasks {_ranges(sorted(unfinished))} did not finish, or an input changed: see the logs in "
            f"{plan.out_dir / 'logs'}, and run the same command again to complete them"
        )
    else:
        workflow.complete()
