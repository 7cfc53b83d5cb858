"""The wording of pointers in each language, and which language a skill is written in."""

import re

from msgspec import Struct

from skillreducer.description.terms import word_set
from skillreducer.skill.text import with_ending


class Phrases(Struct, frozen=True):
    separator: str
    task: str
    trouble: str
    example: str
    setup: str
    lookup: str
    background: str
    scope: str
    alternative: str = ""  # before the last of several topics, where the phrase needs one


# Each has a {link} or its {path}, and {topics}: the headings of what moved.
PHRASES = {
    "en": Phrases(
        "; ",
        "If the task involves {topics}, first read [the instructions]({path}).",
        "If something goes wrong, read [the known fixes]({path}) before trying your own: {topics}.",
        "For a similar task, or if unsure how to proceed, first read [the examples]({path}): {topics}.",
        "If anything is not yet installed or set up, first read [the steps]({path}): {topics}.",
        "Rather than guess, read [the reference]({path}) when you need: {topics}.",
        "Read [the background]({path}) when you need context on: {topics}.",
        "If unsure whether this skill fits the request, read [its scope]({path}).",
        " or ",
    ),
    "zh": Phrases(
        "；",
        "任务涉及以下内容时，先读 {link}：{topics}。",
        "出错或结果异常时，先读 {link} 再修复：{topics}。",
        "任务与以下情形相似或需要示例时，先读 {link}：{topics}。",
        "尚未安装或配置时，先读 {link}：{topics}。",
        "需要查阅以下内容时，读 {link}：{topics}。",
        "需要了解背景时，读 {link}：{topics}。",
        "不确定本技能是否适用时，读 {link}：{topics}。",
    ),
    "zh-Hant": Phrases(
        "；",
        "任務涉及以下內容時，先讀 {link}：{topics}。",
        "出錯或結果異常時，先讀 {link} 再修復：{topics}。",
        "任務與以下情形相似或需要範例時，先讀 {link}：{topics}。",
        "尚未安裝或設定時，先讀 {link}：{topics}。",
        "需要查閱以下內容時，讀 {link}：{topics}。",
        "需要了解背景時，讀 {link}：{topics}。",
        "不確定本技能是否適用時，讀 {link}：{topics}。",
    ),
    "ja": Phrases(
        "、",
        "次に関わる作業では先に {link} を読む：{topics}。",
        "失敗や異常があれば、直す前に {link} を読む：{topics}。",
        "次に似た作業や実例が必要なときは先に {link} を読む：{topics}。",
        "未導入・未設定なら先に {link} を読む：{topics}。",
        "次を調べるときは {link} を読む：{topics}。",
        "背景が必要なときは {link} を読む：{topics}。",
        "このスキルが適するか迷ったら {link} を読む：{topics}。",
    ),
    "ko": Phrases(
        "; ",
        "다음과 관련된 작업이면 먼저 {link} 파일을 읽는다: {topics}.",
        "오류가 나면 고치기 전에 {link} 파일을 읽는다: {topics}.",
        "다음과 비슷한 작업이거나 예시가 필요하면 먼저 {link} 파일을 읽는다: {topics}.",
        "아직 설치나 설정 전이면 먼저 {link} 파일을 읽는다: {topics}.",
        "다음을 찾아볼 때 {link} 파일을 읽는다: {topics}.",
        "배경이 필요하면 {link} 파일을 읽는다: {topics}.",
        "이 스킬이 맞는지 불확실하면 {link} 파일을 읽는다: {topics}.",
    ),
    "es": Phrases(
        "; ",
        "Lee primero {link} si la tarea implica: {topics}.",
        "Si algo falla, lee {link} antes de corregirlo: {topics}.",
        "Lee primero {link} si la tarea se parece a esto o necesitas un ejemplo: {topics}.",
        "Si falta instalar o configurar algo, lee primero {link}: {topics}.",
        "Lee {link} cuando necesites consultar: {topics}.",
        "Lee {link} cuando necesites contexto sobre: {topics}.",
        "Si dudas de que esta skill encaje, lee {link}: {topics}.",
    ),
    "pt": Phrases(
        "; ",
        "Leia primeiro {link} se a tarefa envolver: {topics}.",
        "Se algo falhar, leia {link} antes de corrigir: {topics}.",
        "Leia primeiro {link} se a tarefa for parecida ou precisar de um exemplo: {topics}.",
        "Se faltar instalar ou configurar algo, leia primeiro {link}: {topics}.",
        "Leia {link} quando precisar consultar: {topics}.",
        "Leia {link} quando precisar de contexto sobre: {topics}.",
        "Na dúvida se esta skill se aplica, leia {link}: {topics}.",
    ),
    "fr": Phrases(
        " ; ",
        "Lis d'abord {link} si la tâche concerne : {topics}.",
        "En cas d'échec, lis {link} avant de corriger : {topics}.",
        "Lis d'abord {link} si la tâche y ressemble ou s'il te faut un exemple : {topics}.",
        "Si l'installation ou la configuration reste à faire, lis d'abord {link} : {topics}.",
        "Lis {link} quand tu dois vérifier : {topics}.",
        "Lis {link} quand il te faut du contexte sur : {topics}.",
        "Si tu doutes que ce skill convienne, lis {link} : {topics}.",
    ),
    "de": Phrases(
        "; ",
        "Lies zuerst {link}, wenn die Aufgabe Folgendes betrifft: {topics}.",
        "Wenn etwas fehlschlägt, lies vor der Korrektur {link}: {topics}.",
        "Lies zuerst {link}, wenn die Aufgabe ähnlich ist oder du ein Beispiel brauchst: {topics}.",
        "Wenn noch etwas einzurichten ist, lies zuerst {link}: {topics}.",
        "Lies {link}, wenn du Folgendes nachschlagen musst: {topics}.",
        "Lies {link}, wenn du Hintergrund brauchst zu: {topics}.",
        "Wenn unklar ist, ob dieser Skill passt, lies {link}: {topics}.",
    ),
    "ru": Phrases(
        "; ",
        "Сначала прочитай {link}, если задача касается: {topics}.",
        "Если что-то не работает, прочитай {link} до исправления: {topics}.",
        "Сначала прочитай {link}, если задача похожа или нужен пример: {topics}.",
        "Если что-то не установлено или не настроено, сначала прочитай {link}: {topics}.",
        "Прочитай {link}, когда нужно уточнить: {topics}.",
        "Прочитай {link}, когда нужен контекст: {topics}.",
        "Если неясно, подходит ли этот навык, прочитай {link}: {topics}.",
    ),
}
_COMMON_WORDS = {
    "en": "the and of to is with for that this when are",
    "es": "el los las del una con para por cuando es y",
    "pt": "os uma com para não do da quando em ao são",
    "fr": "le les des une avec pour est dans et du pas",
    "de": "der die das und mit für ist nicht ein wenn zu",
    "it": "il di che per non della con una del gli è",  # has no phrases, but would pass for Spanish
}
# Any language shares a word or two with one of these by chance.
_LEAST_COMMON_WORDS = 4
_SCRIPTS = {"ja": "[\u3040-\u30ff]", "ko": "[\uac00-\ud7af]", "ru": "[ыэъё]", "zh": "[\u4e00-\u9fff]"}


def language_of(text: str) -> str:
    """One of the languages in PHRASES; English for any other."""
    sample = with_ending(text, "\n")[:5000]
    if sample.isascii():
        return "en"
    for language, script in _SCRIPTS.items():
        if len(re.findall(script, sample)) > len(sample) / (200 if language == "ru" else 25):
            traditional = len(re.findall("[這個時為與說對檔]", sample)) > len(
                re.findall("[这个时为与说对档]", sample)
            )
            return "zh-Hant" if language == "zh" and traditional else language
    used = word_set(sample)
    found = {language: len(used.intersection(common.split())) for language, common in _COMMON_WORDS.items()}
    likeliest = max(found, key=found.__getitem__)
    return likeliest if likeliest in PHRASES and found[likeliest] >= _LEAST_COMMON_WORDS else "en"
