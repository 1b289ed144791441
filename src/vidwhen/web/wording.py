"""The library's messages are written for the command line. These name the page's own controls."""

_REWORDED = {
    "Leave out --copy, or add --keep-location.": (
        "Untick “Copy without encoding”, or tick “Keep the place of shooting”."
    ),
    "Add --keep-location": "Tick “Keep the place of shooting”",
    "Transcribe it with --speech.": "Tick “Transcribe speech too”, and add it again.",
    ", or name its code page, as in --encoding cp1252": "",
    "Leave out --copy.": "Untick “Copy without encoding”.",
    "add --editor final-cut": "choose Final Cut Pro as the Editor",
    "Index it with --speech or --sounds": (
        "Tick “Transcribe speech too” or “Listen for sounds too”, and add it again,"
    ),
    "Index with --sounds.": "Tick “Listen for sounds too”, and add them again.",
    "give one that is right to --like,": "press “More like this” on one that is right,",
    "Index with --speech to transcribe.": "Tick “Transcribe speech too”, and add them again.",
    "until `vidwhen index` has read it": "until you press ↻ beside its folder, which reads it",
    "use --speech": "tick “Transcribe speech too” and add it again",
    "--speech needs": "Transcribing needs",
    "and run this again to carry on, or name a folder that holds the model with --encoder": (
        "and try again"
    ),
    "start with --recorded-at.": "start with `vidwhen index FILE --recorded-at WHEN`.",
    "Give --every 1s to 2400h.": "Choose another.",
    "Check what you named.": "Change the filters.",
    "run this again": "try again",
    "Let indexing finish, or run it again.": "Let indexing finish, or press “Go on indexing”.",
    "Index it again.": "Press ↻ beside its folder, in the Library panel.",
    "Index it first.": "Add it in the Library panel.",
}


def for_page(message: str) -> str:
    for terminal, page in _REWORDED.items():
        message = message.replace(terminal, page)
    return message
