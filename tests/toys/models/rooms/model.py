"""Declares a toy model, which takes the mean of each room's readings."""

from trainrank.models.declaration import Model
from trainrank.schemas.columns import NUMBER, TEXT, column, table

ROOM_MEANS = table(
    "room_means",
    "One row per room.",
    {
        "room": column(TEXT, "The room's name.", required=True),
        "temp_c": column(NUMBER, "The mean of its readings.", unit="°C"),
    },
)


def fit(readings):
    return {"room_means": readings.groupby("room", as_index=False).temp_c.mean()}


ROOMS = Model("rooms", inputs=("room_readings",), outputs=(ROOM_MEANS,), fit=fit, refit_by="room")
