"""The pages: views, templates, styles and the scripts that run in the browser."""
