"""The entry point: loads only the command asked for, and turns errors into messages."""

import atexit
import gc
import io
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from skillreducer.commands.terminal import warn
from skillreducer.errors import Exit, SkillReducerError

COMMANDS = ["compress", "restore", "route", "evaluate", "audit", "scrape"]
HIDDEN = ["hook", "ci"]  # run by pre-commit and by the GitHub Action


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*COMMANDS, *HIDDEN):
            return None
        command: click.Command = getattr(import_module(f"skillreducer.commands.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Little that a command makes is cyclic garbage, so it is seldom looked for, and not at exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows is not UTF-8
        try:
            return super().invoke(ctx)
        except SkillReducerError as error:
            warn(f"error: {error}")
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:  # such as a full disk under stdout
            place = f"{error.filename}: " if error.filename else ""
            warn(f"error: {place}{error.strerror or error}")
            _drop_unwritable_output()
            ctx.exit(Exit.SOME_FAILED)
        except KeyboardInterrupt:
            warn("interrupted")
            ctx.exit(Exit.INTERRUPTED)


def _drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and change the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skillreducer", message="%(prog)s %(version)s")
def main() -> None:
    """Make agent skills cheaper without changing what the agent does.

    \b
    Examples:
      skillreducer compress ./skills --diff    see what would change
      skillreducer compress ./skills           compress in place
      skillreducer restore ./skills            get every byte back

    \b
    Shell completion (or zsh_source, fish_source):
      eval "$(_SKILLREDUCER_COMPLETE=bash_source skillreducer)"
    """
