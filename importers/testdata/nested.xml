<?xml version="1.0" encoding="UTF-8"?>
<InfoRoot><Domains xmlns="http://schemas.ogf.org/glue/2009/03/spec_2.0_r1">
<AdminDomain><ID>urn:ad:SITE-A</ID><Description>Genève</Description><Services>
 <ComputingService Validity="600">
  <ID>ce.example.org:arex</ID>
  <ComputingEndpoint>
   <ID>ce.example.org:rest</ID><URL>https://ce.example.org:443/arex</URL>
   <InterfaceName>org.nordugrid.arcrest</InterfaceName><HealthState>ok</HealthState>
  </ComputingEndpoint>
  <ComputingShare>
   <ID>ce.example.org:long</ID>
   <MappingPolicy><ID>atlas</ID><Scheme>basic</Scheme><Rule>vo:atlas</Rule></MappingPolicy>
   <MappingQueue>long</MappingQueue><ServingState>production</ServingState>
   <MaxWallTime>172800</MaxWallTime><MaxMainMemory>4000</MaxMainMemory>
   <Extensions><Extension><LocalID>1</LocalID><Key>tier</Key><Value>2</Value></Extension></Extensions>
   <Colour>green</Colour>
   <Associations><ExecutionEnvironmentID>ce.example.org:wn</ExecutionEnvironmentID></Associations>
  </ComputingShare>
  <ComputingManager>
   <ID>ce.example.org:slurm</ID><ProductName>slurm</ProductName><TotalSlots>1000</TotalSlots>
   <ExecutionEnvironments><ExecutionEnvironment>
    <ID>ce.example.org:wn</ID><OSName>almalinux</OSName><OSVersion>9.4</OSVersion><ConnectivityOut>1</ConnectivityOut>
    <Benchmark><ID>score</ID><Type>bogomips</Type><Value>4800</Value></Benchmark>
    <Benchmark><ID>score</ID><Type>hep-spec06</Type><Value>12.5</Value></Benchmark>
   </ExecutionEnvironment></ExecutionEnvironments>
  </ComputingManager>
 </ComputingService>
</Services></AdminDomain></Domains></InfoRoot>
