from pathlib import Path

from evenhand.persona.published import redraw

fits = redraw(Path(snakemake.output[0]))
Path(snakemake.log[0]).write_text(fits.to_string(index=False) + "\n", encoding="utf-8")
