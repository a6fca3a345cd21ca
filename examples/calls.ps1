$ErrorActionPreference = 'Stop'
$url = if ($env:API_URL) { $env:API_URL } else { 'http://127.0.0.1:3000' }

function Invoke-Sessions($Name, $Members) {
    $json = $Members + @{ ApiKey = $env:API_KEY; SavePerUser = $true } | ConvertTo-Json
    # As bytes, because Windows PowerShell does not send text as UTF-8 by itself.
    $body = [Text.Encoding]::UTF8.GetBytes($json)
    (Invoke-RestMethod "$url/api/sessions/$Name" -Method Post -ContentType 'application/json' -Body $body).Response
}

Invoke-Sessions set @{ SessionKey = 'state'; SessionValue = '承認済み' } | Out-Null
(Invoke-Sessions get @{ SessionKey = 'state' }).Value
Invoke-Sessions delete @{ SessionKey = 'state' } | Out-Null
