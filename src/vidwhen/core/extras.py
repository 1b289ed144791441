"""Saying that an extra is missing or broken, before any work is done."""

from importlib import import_module

from vidwhen.core.errors import VidwhenError


def require_extra(extra: str, need: str, *modules: str) -> None:
    """`need` begins the message, as in "Transcribing needs Whisper"."""
    remedy = f'In a clone of vidwhen, run: pip install ".[{extra}]"'
    try:
        for module in modules:
            import_module(module)
    except ModuleNotFoundError as error:
        raise VidwhenError(f"{need}, which the base install leaves out. {remedy}") from error
    except (ImportError, OSError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise VidwhenError(f"{need}, which does not load ({cause}). {remedy}") from error
