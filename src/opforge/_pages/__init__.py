"""What the site, Sphinx and `show` share: pages and prose."""
