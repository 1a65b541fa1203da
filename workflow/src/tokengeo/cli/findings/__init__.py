"""The findings page, which is made from finished runs."""
