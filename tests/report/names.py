"""Names that a page could mistake for markup, a script or a template."""

BEST = "</script><script>document.title='run'</script>"
WORST = "<img src=x onerror=\"document.title='run'\">"
AWKWARD = [
    BEST,
    WORST,
    "<b>A</b>",
    "<!--<script>",
    "{{ 7 * 7 }}",
    "&amp;",
    "__proto__",
    "NA",
    "中国",
    "W" * 150,
]
