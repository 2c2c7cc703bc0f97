MyType = "Scheduler"
Name = "ce.example.org"
OSG_BatchSystems = "SLURM"
OSG_ResourceCatalog = { [ CPUs = 48; GPUs = 4; Name = "gpu"; Memory = 384000; Transform = [ set_xcount = RequestCPUs; set_remote_queue = "gpus" ]; AllowedVOs = { "osg","cms" }; MaxWallTime = 60 ],[ CPUs = 8; Name = "old"; Memory = 16000; MaxWallTime = 999999 ] }
OSG_ResourceGroup = "OTHER"

Arch = "X86_64"
Cpus = 24
Machine = "wn1.example.org"
MyType = "Machine"
Name = "slot1@wn1.example.org"
OpSysMajorVer = 9
OpSysName = "AlmaLinux"
PartitionableSlot = true
Start = TARGET.RequestMemory < 64000 && Owner =!= "nobody"
State = "Unclaimed"
TotalCpus = 32.0
TotalMemory = 128000

Arch = "X86_64"
Cpus = 8
Machine = "wn1.example.org"
MyType = "Machine"
Name = "slot1_1@wn1.example.org"
OpSysMajorVer = 9
OpSysName = "AlmaLinux"
State = "Claimed"
TotalCpus = 32.0
TotalMemory = 128000

Arch = "X86_64"
Cpus = 32
Machine = "wn2.example.org"
MyType = "Machine"
Name = "slot1@wn2.example.org"
OpSysMajorVer = 9
OpSysName = "AlmaLinux"
State = "Drained"
TotalCpus = 32.0
TotalMemory = 128000

