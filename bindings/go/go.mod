module cuckoo

go 1.19
