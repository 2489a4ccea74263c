<?xml version="1.0" encoding="UTF-8"?>
<properties>
  <parsers>
    <!-- No other program is run, whatever is installed: no OCR, ffmpeg or exiftool. -->
    <parser class="org.apache.tika.parser.DefaultParser">
      <parser-exclude class="org.apache.tika.parser.ocr.TesseractOCRParser"/>
      <parser-exclude class="org.apache.tika.parser.external.CompositeExternalParser"/>
    </parser>
  </parsers>
  <server>
    <params>
      <!-- The owner times each document and restarts the server. -->
      <taskTimeoutMillis>864000000</taskTimeoutMillis>
      <maxFiles>1000000000</maxFiles>
      <endpoints>
        <endpoint>rmeta</endpoint>
        <endpoint>version</endpoint>
      </endpoints>
    </params>
  </server>
</properties>
