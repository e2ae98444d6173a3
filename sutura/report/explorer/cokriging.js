// CoKriging has the processes of both its levels side by side, and predicts as PCAKriging does.

EMULATORS.cokriging = EMULATORS.kriging;
