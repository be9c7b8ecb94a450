module interop

go 1.19

require cuckoo v0.0.0

replace cuckoo => ../../go
