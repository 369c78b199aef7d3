"""Declares a toy model, which takes the mean of each room's readings."""

import pandas as pd

from trainrank.models.declaration import Model, Outputs
from trainrank.schemas.weather import ROOM_MEANS


def fit_rooms(readings: pd.DataFrame) -> Outputs:
    by_room = readings.groupby("room", as_index=False).temp_c
    return {"room_means": by_room.agg(mean_temp_c="mean", reading_count="count")}


ROOMS = Model("rooms", ("room_readings",), (ROOM_MEANS,), fit_rooms, refit_by="room")
