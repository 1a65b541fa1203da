include: "workflow/Snakefile"


rule default:
    """The same as `all`: an included file's default target does not count."""
    default_target: True
    input:
        rules.all.input,
