"""The report and replay page: its data, its server and its static export. `page/` is what the browser runs."""
