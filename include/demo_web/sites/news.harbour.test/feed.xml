<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
  <channel>
    <title>Harbour news</title>
    <link>http://news.harbour.test:{port}/</link>
    <description>News of the harbour</description>
    <item><title>Regatta entries open</title><link>http://news.harbour.test:{port}/regatta.html</link></item>
    <item><title>A seal moves into the basin</title><link>http://news.harbour.test:{port}/seal.html</link></item>
    <item><title>The quay crane is back</title><link>http://news.harbour.test:{port}/crane.html</link></item>
  </channel>
</rss>
