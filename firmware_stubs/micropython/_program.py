"""What a stub does on behalf of the program. All that is allocated here comes from the program's heap."""


def run(action, *arguments):
    return action(*arguments)


def make(kind, source):
    return kind(source)
