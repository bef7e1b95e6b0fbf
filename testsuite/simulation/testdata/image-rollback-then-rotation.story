# An image rollback is used up although a rotation replaces the pool at once.
story 241835 rancher
take-over b then 1m0s
new-image b then 1m0s
set b image:work yes then 1m0s
edit-size b work Standard_D4s_v5 then 2ms
roll-back b work yes then 1m0s
