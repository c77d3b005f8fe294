"""The dataset: its models, rules, jobs and REST API."""
