# A pool that has failed still carries load, so its stand-in must be as large.
story 2534 plain
take-over-on-channel b then 1m0s
fail b any UpgradeFailed 4 then 1m0s
edit-size b work Standard_D4s_v5 then 1m0s
portal-scale b work 4 then 1m0s
