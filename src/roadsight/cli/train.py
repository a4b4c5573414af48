"""`roadsight train`"""

from pathlib import Path
from typing import Annotated

import typer

from roadsight.cli.options import DeviceOption, OutFile


def register(app: typer.Typer) -> None:
    @app.command()
    def train(
        clips: Annotated[Path, typer.Argument(metavar="CLIPS_DIR", help="Videos or stills.")],
        labels: Annotated[
            Path, typer.Argument(metavar="LABELS", help="Judgements, or ratings as item,mu.")
        ],
        out: OutFile,
        device: DeviceOption = "auto",
    ) -> None:
        """Learn to predict load from rated clips.

        Example: roadsight train clips/ judgements.csv -o city.model
        """
        from roadsight.api.train import train

        card = train(clips, labels, out=out, device=device).card
        typer.echo(f"Fitted {card['clips']} clips and wrote {out}.")
        if held_out := card["out_of_fold"]:
            split = (
                "by drive" if card["groups"] < card["clips"] else "by clip, as no drives are named"
            )
            typer.echo(
                f"Held out {split}: R2 {held_out['r2']:.2f}, "
                f"pair accuracy {held_out['pair_accuracy']:.0%}."
            )
