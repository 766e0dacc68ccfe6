<?xml version="1.0"?>
<ruleset name="shopsync">
	<description>Likely mistakes in the project's PHP, and the basics of WordPress's layout.</description>

	<file>service</file>
	<file>tests</file>
	<arg name="extensions" value="php"/>
	<arg value="s"/>

	<rule ref="Generic.PHP.Syntax"/>
	<rule ref="Generic.PHP.BacktickOperator"/>
	<rule ref="Generic.PHP.CharacterBeforePHPOpeningTag"/>
	<rule ref="Generic.PHP.DeprecatedFunctions"/>
	<rule ref="Generic.PHP.DisallowShortOpenTag"/>
	<rule ref="Generic.Classes.DuplicateClassName"/>
	<rule ref="Generic.CodeAnalysis.EmptyStatement"/>
	<rule ref="Generic.CodeAnalysis.JumbledIncrementer"/>
	<rule ref="Generic.CodeAnalysis.UnconditionalIfStatement"/>
	<rule ref="Generic.Files.ByteOrderMark"/>
	<rule ref="Squiz.PHP.NonExecutableCode"/>
	<rule ref="Zend.Files.ClosingTag"/>

	<rule ref="Generic.ControlStructures.InlineControlStructure"/>
	<rule ref="Generic.Files.EndFileNewline"/>
	<rule ref="Generic.Files.LineEndings"/>
	<rule ref="Generic.PHP.LowerCaseConstant"/>
	<rule ref="Generic.PHP.LowerCaseKeyword"/>
	<rule ref="Generic.WhiteSpace.DisallowSpaceIndent"/>
	<rule ref="Squiz.WhiteSpace.SuperfluousWhitespace"/>
</ruleset>
