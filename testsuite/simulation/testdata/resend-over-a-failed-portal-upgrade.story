# Sending a scale-down again resumes nobody else's upgrade without an approval.
story 1562 plain
take-over a then 1m0s
portal-upgrade a control-plane then 1m0s
fail a work InternalOperationError 4 then 1m0s
set a count:work:1 yes then 1m0s
fail a any UpgradeFailed 1 then 1m0s
edit-version a control-plane 1.33 then 1m0s
policy a rancher approval=required then 1m0s
portal-upgrade a work then 1m0s
