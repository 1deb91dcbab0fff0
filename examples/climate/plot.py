"""plot.py FOLDER PICTURE: draw what the ensemble wrote to FOLDER."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import xarray


def ensemble(folder: Path, stream: str) -> xarray.Dataset:
    members = [
        xarray.concat(map(xarray.load_dataset, sorted(m.glob(f"{stream}-*.nc"))), "time", "minimal")
        for m in sorted(folder.glob("member*"))
    ]
    return xarray.concat(members, "member", "all").assign_coords(member=range(1, len(members) + 1))


def main(folder: str, picture: str) -> None:
    monthly, daily = (ensemble(Path(folder), stream) for stream in ("monthly", "daily"))
    figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4), layout="constrained")

    sea = monthly.tos.isel(time=-1).mean("member", keep_attrs=True)
    sea.plot.pcolormesh(ax=left, cmap="RdYlBu_r")
    left.set(title=f"Ensemble mean of {sea.time.dt.strftime('%B %Y').item()}", facecolor="tan")

    inland = daily.tsmax.sel(lon=90, lat=40, method="nearest")
    inland.assign_coords(day=inland.time.dt.dayofyear).plot.line(ax=right, x="day", hue="member")
    right.set(title="Daily maximum in the middle of the northern continent")
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
