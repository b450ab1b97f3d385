@echo off
rem Opens the editor, after setting up what is missing, Python included. Drop a patch or a recording on it.
rem There are no bracketed blocks, which a bracket in the folder's name would end.
setlocal DisableDelayedExpansion
title Kinepatch
set "PROBLEM=Extract the whole Kinepatch folder first, and keep this launcher in it, beside start.py."
if not exist "%~dp0start.py" goto fail

set "UV=%~dp0.uv\uv.exe"
for %%U in (uv.exe) do if not "%%~$PATH:U"=="" set "UV=%%~$PATH:U"
if exist "%UV%" goto run

echo Downloading uv, which installs Python and the libraries, into "%~dp0.uv"
set "PROBLEM=uv could not be installed. That needs a network connection, and a folder where you may write."
rem An unmanaged installation leaves PATH alone.
set "UV_UNMANAGED_INSTALL=%~dp0.uv"
rem Windows PowerShell cannot load its own modules from the module path of PowerShell 7.
set "PSModulePath="
"%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe" -NoProfile -ExecutionPolicy ByPass -Command "irm https://astral.sh/uv/install.ps1 | iex"
if not exist "%UV%" goto fail
>"%~dp0.uv\.gitignore" echo *

:run
echo Starting Kinepatch. Leave this window open while you work.
set "PROBLEM=Kinepatch stopped, for the reason above."
"%UV%" run --no-project --python 3.13 "%~dp0start.py" edit %*
if %errorlevel% equ 0 exit /b 0

:fail
echo.
echo %PROBLEM%
pause
exit /b 1
