<?xml version="1.0"?>
<!DOCTYPE classads SYSTEM "classads.dtd">
<classads>
<c>
    <a n="MyType"><s>Scheduler</s></a>
    <a n="Name"><s>ce.example.org</s></a>
    <a n="OSG_BatchSystems"><s>SLURM</s></a>
    <a n="OSG_ResourceCatalog"><l><c>
        <a n="CPUs"><i>48</i></a>
        <a n="GPUs"><i>4</i></a>
        <a n="Name"><s>gpu</s></a>
        <a n="Memory"><i>384000</i></a>
        <a n="Transform"><c>
            <a n="set_xcount"><e>RequestCPUs</e></a>
            <a n="set_remote_queue"><s>gpus</s></a>
        </c></a>
        <a n="AllowedVOs"><l><s>osg</s><s>cms</s></l></a>
        <a n="MaxWallTime"><i>60</i></a>
    </c><c>
        <a n="CPUs"><i>8</i></a>
        <a n="Name"><s>old</s></a>
        <a n="Memory"><i>16000</i></a>
        <a n="MaxWallTime"><i>999999</i></a>
    </c></l></a>
    <a n="OSG_ResourceGroup"><s>OTHER</s></a>
</c>

<c>
    <a n="Arch"><s>X86_64</s></a>
    <a n="Cpus"><i>24</i></a>
    <a n="Machine"><s>wn1.example.org</s></a>
    <a n="MyType"><s>Machine</s></a>
    <a n="Name"><s>slot1@wn1.example.org</s></a>
    <a n="OpSysMajorVer"><i>9</i></a>
    <a n="OpSysName"><s>AlmaLinux</s></a>
    <a n="PartitionableSlot"><b v="t"/></a>
    <a n="Start"><e>TARGET.RequestMemory &lt; 64000 &amp;&amp; Owner isnt "nobody"</e></a>
    <a n="State"><s>Unclaimed</s></a>
    <a n="TotalCpus"><r>3.200000000000000E+01</r></a>
    <a n="TotalMemory"><i>128000</i></a>
</c>

<c>
    <a n="Arch"><s>X86_64</s></a>
    <a n="Cpus"><i>8</i></a>
    <a n="Machine"><s>wn1.example.org</s></a>
    <a n="MyType"><s>Machine</s></a>
    <a n="Name"><s>slot1_1@wn1.example.org</s></a>
    <a n="OpSysMajorVer"><i>9</i></a>
    <a n="OpSysName"><s>AlmaLinux</s></a>
    <a n="State"><s>Claimed</s></a>
    <a n="TotalCpus"><r>3.200000000000000E+01</r></a>
    <a n="TotalMemory"><i>128000</i></a>
</c>

<c>
    <a n="Arch"><s>X86_64</s></a>
    <a n="Cpus"><i>32</i></a>
    <a n="Machine"><s>wn2.example.org</s></a>
    <a n="MyType"><s>Machine</s></a>
    <a n="Name"><s>slot1@wn2.example.org</s></a>
    <a n="OpSysMajorVer"><i>9</i></a>
    <a n="OpSysName"><s>AlmaLinux</s></a>
    <a n="State"><s>Drained</s></a>
    <a n="TotalCpus"><r>3.200000000000000E+01</r></a>
    <a n="TotalMemory"><i>128000</i></a>
</c>

</classads>
