def schema() -> None:
    """Print the JSON Schema of the run config, for editors."""
    import json

    from vista_cli.config.reference import json_schema

    print(json.dumps(json_schema(), indent=1))
